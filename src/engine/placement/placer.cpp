#include "engine/placement/placer.h"

#include <algorithm>

#include <fmt/format.h>

#include "engine/ledger/transaction.h"
#include "engine/placement/diagnosis.h"
#include "engine/placement/placement_search.h"

namespace muster::engine {

namespace {

// The search may have placed unequal pods in any order, so this allocates to the largest first.
bool allocate_devices(Ledger& ledger, Placement& placement) {
  const auto request_of = [](const Assignment* one) -> const DeviceRequest& {
    return one->member->profile->shape->devices;
  };
  std::vector<Assignment*> order;
  for (Assignment& one : placement.assignments) {
    if (!request_of(&one).empty()) order.push_back(&one);
  }
  if (order.empty()) return true;
  std::ranges::stable_sort(order, std::greater(),
                           [&](const Assignment* one) { return request_of(one).thousandths; });
  Transaction transaction(ledger);
  SharePacker packer(ledger);
  std::vector<SlotId> slots;
  for (const Assignment* one : order) {
    packer.add(
        slots.emplace_back(transaction.add({.node = one->node, .profile = one->member->profile})));
    if (!ledger.slot(slots.back()).allocations) return false;
  }
  for (size_t index = 0; index < order.size(); ++index)
    order[index]->allocations = ledger.slot(slots[index]).allocations;
  return true;
}

// The Topologies of the pod sets that have unplaced members, that of the largest pod set first.
absl::InlinedVector<const std::string*, 2> topologies_of(const Workload& workload,
                                                         NodeOfMember node_of) {
  absl::InlinedVector<const std::string*, 2> topologies;
  size_t largest = 0;
  workload.root.for_each_pod_set([&](const Group& set) {
    const std::string& name = set.topology.empty() ? workload.topology : set.topology;
    if (std::ranges::all_of(set.members, [&](const Member& one) { return node_of(one) != kNone; }))
      return;
    auto* known =
        std::ranges::find_if(topologies, [&](const std::string* one) { return *one == name; });
    if (known == topologies.end()) known = &topologies.emplace_back(&name);
    if (std::exchange(largest, std::max(largest, set.members.size())) < largest)
      std::swap(*known, topologies[0]);
  });
  if (topologies.empty()) topologies.push_back(&workload.topology);
  return topologies;
}

}  // namespace

Placement Placer::place(const Workload& workload, NodeOfMember node_of, Refusal* why,
                        const NodeRanks* ranks) {
  if (workload.is_remote()) return {.is_remote = true};
  const auto topologies = topologies_of(workload, node_of);
  const Query query{workload, node_of, ranks, *topologies[0]};
  return topologies.size() == 1 ? place_in_topology(query, why)
                                : place_in_turn(query, topologies, why);
}

// Each Topology is a separate tree, so its pod sets are placed after, and around, those of the
// earlier Topologies.
Placement Placer::place_in_turn(const Query& query, std::span<const std::string* const> topologies,
                                Refusal* why) {
  Placement whole;
  Transaction transaction(caches_.ledger);
  absl::flat_hash_map<const Member*, NodeId> nodes;
  const auto node_of = [&](const Member& member) {
    const auto known = nodes.find(&member);
    return known == nodes.end() ? query.node_of(member) : known->second;
  };
  for (const std::string* topology : topologies) {
    Placement part = place_in_topology({query.workload, node_of, query.ranks, *topology}, why);
    whole.steps += part.steps;
    std::ranges::move(part.pod_counts, std::back_inserter(whole.pod_counts));
    if (!part.found()) {
      whole.assignments.clear();
      break;
    }
    for (const Assignment& one : part.assignments) {
      transaction.add(
          {.node = one.node, .profile = one.member->profile, .allocations = one.allocations});
      nodes[one.member] = one.node;
      whole.assignments.push_back(one);
    }
  }
  return whole;
}

Placement Placer::place_in_topology(const Query& query, Refusal* why) {
  caches_.forest.update(caches_.ledger);
  Placement placement{.steps = -caches_.capacities.steps()};
  const size_t trees = place_in_tree(query, 0, placement, why);
  for (size_t choice = 1; choice < trees && placement.assignments.empty(); ++choice) {
    place_in_tree(query, choice, placement, nullptr);
  }
  placement.steps += caches_.capacities.steps();
  return placement;
}

size_t Placer::place_in_tree(const Query& query, size_t choice, Placement& placement,
                             Refusal* why) {
  const Workload& workload = query.workload;
  for (int max_pods = kMaxWorkloadPods;;) {
    const PlacementRequest request = PlacementRequest::read(
        workload, query.topology, query.node_of, caches_.ledger, caches_.forest, max_pods, choice);
    if (request.invalid) {
      if (why) why->blocker = request.invalid;
      return request.choices;
    }
    // A workload that has grown may have a node for every pod that its admission allows.
    if (request.pods.empty()) return request.choices;
    const AvoidedNodes avoided{
        .names = workload.avoided_nodes,
        .unlabelled_nodes = !request.tree->all_labelled() &&
                            std::ranges::any_of(request.groups, &GroupToPlace::prefers_labels),
        .ranks = query.ranks};
    if (avoided.unlabelled_nodes || !avoided.names.empty()) {
      try_request(request, avoided, placement, nullptr);
    }
    if (placement.assignments.empty())
      max_pods = try_request(request, {.ranks = query.ranks}, placement, why);

    const std::optional<int>& minimum = workload.root.minimum;
    if (!placement.assignments.empty() || !minimum ||
        max_pods < std::max<int64_t>(1, *minimum - std::ssize(request.placed))) {
      return request.choices;
    }
    why = nullptr;  // keep the reason why the full workload does not fit
  }
}

PlacementRequest Placer::read(const Workload& workload, NodeOfMember node_of) {
  caches_.forest.update(caches_.ledger);
  return PlacementRequest::read(workload, *topologies_of(workload, node_of)[0], node_of,
                                caches_.ledger, caches_.forest, kMaxWorkloadPods);
}

std::optional<CapacityNeed> Placer::unmet_need(const Workload& workload, NodeOfMember node_of) {
  const PlacementRequest request = read(workload, node_of);
  if (request.invalid || request.choices > 1 || workload.root.minimum) return std::nullopt;
  for (const GroupToPlace& group : request.groups) {
    if (!group.is_pod_set() || group.pod_count == 0 || !group.one_shape) continue;
    CapacityNeed need{request.pods[group.first_pod].member->profile->shape, group.pod_count,
                      request.tree->topology().name};
    const SameDomain* same_domain = request.narrowest_same_domain(group);
    if (same_domain && !need.topology.empty()) need.level = same_domain->level;
    if (!meets(need)) return need;
  }
  return std::nullopt;
}

bool Placer::meets(const CapacityNeed& need) {
  caches_.forest.update(caches_.ledger);
  const TopologyTree* tree = caches_.forest.with_levels({}, need.topology);
  if (!tree || need.level > tree->node_level()) return true;
  const std::shared_ptr<RankedCapacity> ranked = caches_.capacities.shared({need.shape, tree});
  ranked->capacity.refresh();
  return ranked->best_domains.best(ranked->capacity, need.level, need.pods) != kNone;
}

int Placer::try_request(const PlacementRequest& request, const AvoidedNodes& avoided,
                        Placement& placement, Refusal* why) {
  PlacementAttempt attempt(caches_, request, avoided);
  if (const InterPodFit* inter_pod_fit = attempt.inter_pod_fit()) {
    if (inter_pod_fit->has_too_many_terms()) {
      if (why) {
        why->blocker = {.message =
                            fmt::format("its pods have over {} different affinity and spread terms",
                                        InterPodFit::kMaxTerms)};
      }
      return 0;
    }
    placement.pod_counts = inter_pod_fit->pod_counts();
  }
  PlacementSearch search(attempt, why != nullptr);
  const std::optional<Proposal> proposal = search.run();
  placement.steps += attempt.steps() + std::ssize(request.pods);
  if (!proposal) {
    if (why) why->shortfall = diagnose(attempt, search.backtracking());
    return request.groups[0].spec->minimum ? most_that_may_fit(attempt, search.backtracking()) : 0;
  }
  const DomainId* leaf = proposal->leaves.data();
  placement.assignments.reserve(request.pods.size());
  for (const PodToPlace& pod : request.pods) {
    placement.assignments.push_back({pod.member, request.tree->node_at(*leaf++)});
  }
  if (!allocate_devices(caches_.ledger, placement)) {
    placement.assignments.clear();
    if (why)
      why->shortfall = {.cause = Shortfall::Cause::SearchLimit,
                        .needed = static_cast<int>(request.pods.size())};
  }
  return 0;
}

}  // namespace muster::engine
