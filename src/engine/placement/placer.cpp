#include "engine/placement/placer.h"

#include <algorithm>

#include <fmt/format.h>

#include "engine/placement/diagnosis.h"
#include "engine/placement/search.h"

namespace muster::engine {

namespace {

// The search may have seated unlike members in another order, so the largest go first here.
bool grant_devices(Ledger& ledger, Placement& placement) {
  const auto wish_of = [](const Assignment* one) -> const DeviceWish& {
    return one->member->profile->shape->devices;
  };
  std::vector<Assignment*> order;
  for (Assignment& one : placement.assignments) {
    if (!wish_of(&one).empty()) order.push_back(&one);
  }
  if (order.empty()) return true;
  std::ranges::stable_sort(order, std::greater(),
                           [&](const Assignment* one) { return wish_of(one).thousandths; });
  Transaction seated(ledger);
  SharePacker packer(ledger);
  std::vector<SlotId> slots;
  for (const Assignment* one : order) {
    packer.add(
        slots.emplace_back(seated.add({.node = one->node, .profile = one->member->profile})));
    if (!ledger.slot(slots.back()).grants) return false;
  }
  for (size_t index = 0; index < order.size(); ++index)
    order[index]->grants = ledger.slot(slots[index]).grants;
  return true;
}

// Of the pod sets that have members to place, that of the largest first.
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
                        std::span<const uint8_t> ranks) {
  if (workload.is_remote()) return {.is_remote = true};
  const auto topologies = topologies_of(workload, node_of);
  const Question question{workload, node_of, ranks, *topologies[0]};
  return topologies.size() == 1 ? place_in_topology(question, why)
                                : place_in_turn(question, topologies, why);
}

// Each Topology is a tree of its own, so its pod sets are placed beside those of the ones before.
Placement Placer::place_in_turn(const Question& question,
                                std::span<const std::string* const> topologies, Refusal* why) {
  Placement whole;
  Transaction seated(terrain_.ledger);
  absl::flat_hash_map<const Member*, NodeId> nodes;
  const auto node_of = [&](const Member& member) {
    const auto known = nodes.find(&member);
    return known == nodes.end() ? question.node_of(member) : known->second;
  };
  for (const std::string* topology : topologies) {
    Placement part =
        place_in_topology({question.workload, node_of, question.ranks, *topology}, why);
    whole.steps += part.steps;
    std::ranges::move(part.tallies, std::back_inserter(whole.tallies));
    if (!part.found()) {
      whole.assignments.clear();
      break;
    }
    for (const Assignment& one : part.assignments) {
      seated.add({.node = one.node, .profile = one.member->profile, .grants = one.grants});
      nodes[one.member] = one.node;
      whole.assignments.push_back(one);
    }
  }
  return whole;
}

Placement Placer::place_in_topology(const Question& question, Refusal* why) {
  terrain_.forest.update(terrain_.ledger);
  Placement placement{.steps = -terrain_.rooms.steps()};
  const size_t trees = place_in_tree(question, 0, placement, why);
  for (size_t choice = 1; choice < trees && placement.assignments.empty(); ++choice) {
    place_in_tree(question, choice, placement, nullptr);
  }
  placement.steps += terrain_.rooms.steps();
  return placement;
}

size_t Placer::place_in_tree(const Question& question, size_t choice, Placement& placement,
                             Refusal* why) {
  const Workload& workload = question.workload;
  for (int most_seats = kMaxWorkloadPods;;) {
    const Request request = Request::read(workload, question.topology, question.node_of,
                                          terrain_.ledger, terrain_.forest, most_seats, choice);
    if (request.invalid) {
      if (why) why->blocker = request.invalid;
      return request.choices;
    }
    const Reluctance reluctance{
        .shunned_nodes = workload.shunned_nodes,
        .unlabelled_nodes = !request.tree->all_labelled() &&
                            std::ranges::any_of(request.parts, &Part::prefers_labels),
        .ranks = question.ranks};
    if (reluctance.unlabelled_nodes || !reluctance.shunned_nodes.empty()) {
      try_request(request, reluctance, placement, nullptr);
    }
    if (placement.assignments.empty())
      most_seats = try_request(request, {.ranks = question.ranks}, placement, why);

    const std::optional<int>& minimum = workload.root.minimum;
    if (!placement.assignments.empty() || !minimum ||
        most_seats < std::max<int64_t>(1, *minimum - std::ssize(request.placed))) {
      return request.choices;
    }
    why = nullptr;  // the reason is why all of them do not fit
  }
}

Request Placer::read(const Workload& workload, NodeOfMember node_of) {
  terrain_.forest.update(terrain_.ledger);
  return Request::read(workload, *topologies_of(workload, node_of)[0], node_of, terrain_.ledger,
                       terrain_.forest, kMaxWorkloadPods);
}

int Placer::try_request(const Request& request, const Reluctance& reluctance, Placement& placement,
                        Refusal* why) {
  Attempt attempt(terrain_, request, reluctance);
  if (const PeerFit* peers = attempt.peers()) {
    if (peers->has_too_many_terms()) {
      if (why) {
        why->blocker = {.message =
                            fmt::format("its pods have over {} different affinity and spread terms",
                                        PeerFit::kMaxTerms)};
      }
      return 0;
    }
    placement.tallies = peers->tallies();
  }
  Search search(attempt);
  const std::optional<Proposal> proposal = search.run();
  placement.steps += attempt.steps() + std::ssize(request.seats);
  if (!proposal) {
    if (why) why->shortfall = diagnose(attempt, search.stepwise());
    return request.parts[0].group->minimum ? most_that_may_fit(attempt, search.stepwise()) : 0;
  }
  const DomainId* leaf = proposal->leaves.data();
  placement.assignments.reserve(request.seats.size());
  for (const Seat& seat : request.seats) {
    placement.assignments.push_back({seat.member, request.tree->node_at(*leaf++)});
  }
  if (!grant_devices(terrain_.ledger, placement)) {
    placement.assignments.clear();
    if (why)
      why->shortfall = {.cause = Shortfall::Cause::SearchLimit,
                        .needed = static_cast<int>(request.seats.size())};
  }
  return 0;
}

}  // namespace muster::engine
