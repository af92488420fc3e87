// How the judge keeps each queue's small work on few nodes, so that the others' quotas stay as good
// as whole nodes of their own.
#include <algorithm>
#include <ranges>

#include "engine/admission/judge.h"

namespace muster::engine {
namespace {

constexpr size_t kMostNamed = 3;

Amount accelerators_of(const Workload& workload) {
  Amount sum = 0;
  workload.root.for_each_member([&](const Member& member) {
    sum = std::min(kMaxAmount, sum + member.profile->shape->requests.accelerators());
  });
  return sum;
}

const PodShape& first_shape_of(const Workload& workload) {
  const Group* group = &workload.root;
  workload.root.for_each_pod_set(
      [&](const Group& set) { group = group->members.empty() ? &set : group; });
  return *group->members[0].profile->shape;
}

// Whether what the queue's endless work has not taken of its quota is worth a node like this.
bool can_afford_node(const Scene& scene, const Charges& charges, NodeId node) {
  const QuotaForest& quotas = scene.treasury.quotas();
  const CellId cell = quotas.main_charge(charges)->cell;
  Amount taken = scene.ledger.node(node).allocatable.accelerators();
  const Flavor* flavor = quotas.flavor(quotas.flavor_of(cell));
  for (const auto& [own, pods] : scene.queue_nodes.endless_of(quotas.cell(cell).queue)) {
    const Node& other = scene.ledger.node(own);
    if (!flavor || std::ranges::includes(other.labels, flavor->node_labels))
      taken += other.allocatable.accelerators();
  }
  return quotas.in_grains(cell, taken) <= quotas.cell(cell).entitled;
}

}  // namespace

// Such work cannot be evicted, and may never leave its node.
bool Judge::is_endless_guarantee(const Plan& plan) const {
  return scene_.run_times.end_of(work_.spec.timing, outlook_.start, outlook_.start) == kNever &&
         plan.tenure != Tenure::Borrowed;
}

// Its queue's nodes come first, then empty ones if its quota is worth one, and last those where
// another's work may stay for ever.
void Judge::keep_to_own_nodes(Plan& plan) {
  Placement& placement = plan.preemption.placement;
  if (question_ != Question::Start || why_ || plan.charges.empty() ||
      placement.assignments.empty() || scene_.settings.scorer == "spread")
    return;
  const Ledger& ledger = scene_.ledger;
  const QueueNodes& nodes = scene_.queue_nodes;
  const NodeId chosen = placement.assignments[0].node;
  const Amount accelerators = accelerators_of(*plan.spec);
  if (accelerators == 0 || accelerators >= ledger.node(chosen).allocatable.accelerators()) return;

  const bool is_endless = is_endless_guarantee(plan);
  const QueueNodes::Counts& own = is_endless ? nodes.endless_of(queue_) : nodes.of(queue_);
  if (own.contains(chosen) && !nodes.has_endless_others(chosen, queue_)) return;
  const bool takes_node = can_afford_node(scene_, plan.charges, chosen);
  const auto rank_of = [&](NodeId node) {
    if (own.contains(node)) return is_endless || !nodes.has_endless_others(node, queue_) ? 0 : 2;
    if (nodes.has_endless_others(node, queue_) && (takes_node || !is_endless)) return 3;
    return takes_node && nodes.has_others(node, queue_) ? 2 : 1;
  };
  const Amount each = first_shape_of(*plan.spec).requests.accelerators();
  const auto has_room = [&](NodeId node) {
    return ledger.columns().free_accelerators(node) >= each;
  };
  if (rank_of(chosen) <= 1 && std::ranges::none_of(own | std::views::keys, has_room)) return;

  std::vector<uint8_t> ranks(ledger.node_limit());
  for (NodeId node = 0; node < ranks.size(); ++node)
    ranks[node] = has_room(node) ? rank_of(node) : 1;
  Placement closer = scene_.placer.place(
      *plan.spec, [&](const Member& member) { return scene_.works.node_of(work_, member); },
      nullptr, ranks);
  verdict_.steps += closer.steps;
  if (closer.found()) placement = std::move(closer);
}

// Endless work takes its queue's nodes back from borrowers, rather than a node more than its quota
// is worth, or than room that others would have to be evicted from anyway.
std::optional<Plan> Judge::reclaim_own_nodes(const Plan& plan) {
  const QueueNodes::Counts& own = scene_.queue_nodes.endless_of(queue_);
  if (question_ != Question::Start || why_ || own.empty() || plan.charges.empty() ||
      plan.preemption.placement.is_remote || !is_endless_guarantee(plan))
    return std::nullopt;
  Ledger& ledger = scene_.ledger;
  const Amount accelerators = accelerators_of(*plan.spec);
  const auto could_have_room = [&](NodeId node) {
    return accelerators < ledger.node(node).allocatable.accelerators() &&
           scene_.queue_nodes.has_others(node, queue_);
  };
  if (accelerators == 0 || std::ranges::none_of(own | std::views::keys, could_have_room))
    return std::nullopt;
  if (const auto& seats = plan.preemption.placement.assignments;
      !seats.empty() &&
      (own.contains(seats[0].node) || can_afford_node(scene_, plan.charges, seats[0].node)))
    return std::nullopt;
  if (!may_evict(plan.charges)) return std::nullopt;

  Transaction elsewhere(ledger);
  for (NodeId node = 0; node < ledger.node_limit(); ++node) {
    if (ledger.exists(node) && !own.contains(node)) elsewhere.add(seal(node));
  }
  std::optional<Plan> closer =
      try_evicting({.admission = std::make_unique<Admission>(*plan.admission),
                    .charges = plan.charges,
                    .spec = std::make_unique<Workload>(*plan.spec)});
  if (closer && closer->preemption.evicts_own_work()) closer.reset();
  return closer;
}

// For work within its quota that lacks whole nodes: who leaves most of a node free.
void Judge::name_guaranteed_work(const Plan& plan) {
  const QuotaForest& quotas = scene_.treasury.quotas();
  if (plan.charges.empty() || quota_ != Quota::Free || plan.tenure == Tenure::Borrowed) return;
  const Ledger& ledger = scene_.ledger;
  const PodShape& shape = first_shape_of(*plan.spec);
  std::vector<const std::string*> names;
  for (NodeId node = 0; node < ledger.node_limit(); ++node) {
    const Amount free = ledger.columns().free_accelerators(node);
    if (free <= 0 || free >= shape.requests.accelerators() ||
        !scene_.queue_nodes.has_others(node, queue_) ||
        !NodeFit::could_ever_hold(ledger.node(node), shape))
      continue;
    for (const SlotId slot : ledger.slots_on(node)) {
      const Work* other = scene_.works.find(scene_.works.owner_of(ledger.slot(slot)));
      const QueueId queue = other ? other->nodes.queue : kNone;
      if (queue == kNone || queue == queue_ || !other->holding) continue;
      const Charge* main = quotas.main_charge(other->holding->charges);
      if (main && !quotas.must_borrow({main->cell, 0}, queue)) names.push_back(&other->spec.name);
    }
  }
  std::ranges::sort(names, {}, [](const std::string* name) -> const std::string& { return *name; });
  names.erase(std::ranges::unique(names).begin(), names.end());
  if (names.size() <= why_->guaranteed.count) return;
  why_->guaranteed = {.count = names.size()};
  for (const std::string* name : names | std::views::take(kMostNamed))
    why_->guaranteed.first.push_back(*name);
}

}  // namespace muster::engine
