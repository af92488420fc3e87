// How the judge keeps each queue's small work on few nodes, so that the others' quotas stay as good
// as whole nodes of their own.
#include <algorithm>
#include <ranges>

#include "engine/admission/admission_planner.h"

namespace muster::engine {
namespace {

constexpr size_t kMostNamed = 3;

bool is_part_of(int64_t thousandths, const Node& node) {
  return thousandths > 0 && thousandths / kWholeCard < node.accelerators();
}

bool is_partly_used(const Ledger& ledger, NodeId node) {
  AcceleratorCount used;
  for (const SlotId slot : ledger.slots_on(node)) used.add(ledger.slot(slot).shape());
  return is_part_of(used.thousandths(), ledger.node(node));
}

const PodShape& largest_shape_of(const Workload& workload) {
  const PodShape* largest = nullptr;
  workload.root.for_each_pod_set([&](const Group& pod_set) {
    const PodShape& shape = *pod_set.members[0].profile->shape;
    if (!largest || shape.thousandths() > largest->thousandths()) largest = &shape;
  });
  return *largest;
}

// Whether what the queue's endless work has not taken of its quota is worth a node like this.
bool can_afford_node(const SchedulingContext& context, const Charges& charges, NodeId node) {
  const QuotaForest& quotas = context.quota_tracker.quotas();
  const CellId cell = quotas.main_charge(charges)->cell;
  Amount taken = context.ledger.node(node).accelerators();
  const Flavor* flavor = quotas.flavor(quotas.flavor_of(cell));
  for (const auto& [own, pods] : context.queue_nodes.endless_of(quotas.cell(cell).queue)) {
    const Node& other = context.ledger.node(own);
    if (!flavor || std::ranges::includes(other.labels, flavor->node_labels))
      taken += other.accelerators();
  }
  return quotas.scaled(cell, taken) <= quotas.cell(cell).nominal;
}

// A queue's nodes come first, then empty ones if its quota is worth one, and last those where
// another's work may stay for ever.
struct NodeRanking {
  const QueueNodes& nodes;
  const QueueNodes::Counts& own;
  QueueId queue;
  bool is_endless;
  bool takes_node;

  uint8_t operator()(NodeId node) const {
    if (own.contains(node)) return is_endless || !nodes.has_endless_others(node, queue) ? 0 : 2;
    if (nodes.has_endless_others(node, queue) && (takes_node || !is_endless)) return 3;
    return takes_node && nodes.has_others(node, queue) ? 2 : 1;
  }
};

}  // namespace

// Such work cannot be evicted, and may never leave its node.
bool AdmissionPlanner::is_endless_guarantee(const AdmissionPlan& plan) const {
  return context_.run_times.is_endless(workload_.spec.timing) &&
         plan.ownership != QuotaOwnership::Borrowed;
}

void AdmissionPlanner::keep_to_own_nodes(AdmissionPlan& plan) {
  Placement& placement = plan.preemption.placement;
  if (question_ != Question::Start || why_ || plan.charges.empty() ||
      placement.assignments.empty() || context_.settings.scorer == "spread")
    return;
  const Ledger& ledger = context_.ledger;
  const QueueNodes& nodes = context_.queue_nodes;
  const NodeId chosen = placement.assignments[0].node;
  const PodShape& shape = largest_shape_of(*plan.spec);
  const bool is_endless = is_endless_guarantee(plan);
  // A gang that will end does better to stay close together.
  if (!is_part_of(shape.thousandths(), ledger.node(chosen)) ||
      (!is_endless && !is_part_of(size_of(*plan.spec).weight, ledger.node(chosen))))
    return;

  const QueueNodes::Counts& own = is_endless ? nodes.endless_of(queue_) : nodes.of(queue_);
  const auto is_at_home = [&](const Assignment& one) {
    return own.contains(one.node) && !nodes.has_endless_others(one.node, queue_);
  };
  if (std::ranges::all_of(placement.assignments, is_at_home)) return;
  const bool takes_node = can_afford_node(context_, plan.charges, chosen);
  const NodeRanking rank_of{nodes, own, queue_, is_endless, takes_node};
  const NodeFit fit(ledger, shape);
  const auto has_room = [&](NodeId node) { return fit.copies(node) > 0; };
  const auto is_good = [&](const Assignment& one) { return rank_of(one.node) <= 1; };
  if (std::ranges::all_of(placement.assignments, is_good) &&
      std::ranges::none_of(own | std::views::keys, has_room))
    return;

  std::vector<uint8_t> ranks = ledger.free_resources().nodes_with_room(fit.demands());
  for (NodeId node = 0; node < ranks.size(); ++node) ranks[node] = ranks[node] ? rank_of(node) : 1;
  Placement closer = context_.placer.place(
      *plan.spec,
      [&](const Member& member) { return context_.workloads.node_of(workload_, member); }, nullptr,
      ranks);
  result_.steps += closer.steps;
  if (closer.found()) placement = std::move(closer);
}

// Endless work takes its queue's nodes back from borrowers, rather than a node more than its quota
// is worth, or than room that others would have to be evicted from anyway.
std::optional<AdmissionPlan> AdmissionPlanner::reclaim_own_nodes(const AdmissionPlan& plan) {
  const QueueNodes::Counts& own = context_.queue_nodes.endless_of(queue_);
  if (question_ != Question::Start || why_ || own.empty() || plan.charges.empty() ||
      plan.preemption.placement.is_remote || !is_endless_guarantee(plan))
    return std::nullopt;
  if (const auto& seats = plan.preemption.placement.assignments;
      !seats.empty() &&
      (own.contains(seats[0].node) || can_afford_node(context_, plan.charges, seats[0].node)))
    return std::nullopt;
  Ledger& ledger = context_.ledger;
  const int64_t thousandths = largest_shape_of(*plan.spec).thousandths();
  const auto may_go = [&](SlotId id) {
    return !ledger.slot(id).leaving && !ledger.slot(id).permanent;
  };
  const auto is_others = [&](SlotId slot) {
    const WorkloadInfo* other =
        context_.workloads.find(context_.workloads.owner_of(ledger.slot(slot)));
    return other && other->candidate && other->candidate->queue != queue_;
  };
  // The count spares a look at the owners on most nodes, which hold this queue's work alone.
  const auto could_have_room = [&](const auto& entry) {
    const auto [node, own_pods] = entry;
    return std::ranges::count_if(ledger.slots_on(node), may_go) > own_pods &&
           is_part_of(thousandths, ledger.node(node)) &&
           std::ranges::any_of(ledger.slots_on(node), is_others);
  };
  if (std::ranges::none_of(own, could_have_room) || !may_evict(plan.charges)) return std::nullopt;

  Transaction elsewhere(ledger);
  for (NodeId node = 0; node < ledger.node_limit(); ++node) {
    if (ledger.exists(node) && !own.contains(node)) elsewhere.add(block_node(node));
  }
  std::optional<AdmissionPlan> closer =
      try_evicting({.admission = std::make_unique<Admission>(*plan.admission),
                    .charges = plan.charges,
                    .spec = std::make_unique<Workload>(*plan.spec)});
  if (!closer) return std::nullopt;
  // A promise that waits for nothing would be withdrawn and made again without end.
  const Preemption& how = closer->preemption;
  if (how.evicts_own_work() || (how.victims.empty() && how.awaited.empty())) return std::nullopt;
  return closer;
}

// For work within its quota that lacks whole nodes: who leaves most of a node free.
void AdmissionPlanner::name_guaranteed_work(const AdmissionPlan& plan) {
  const QuotaForest& quotas = context_.quota_tracker.quotas();
  if (plan.charges.empty() || quota_ != QuotaMode::Free ||
      plan.ownership == QuotaOwnership::Borrowed)
    return;
  const Ledger& ledger = context_.ledger;
  const PodShape& shape = largest_shape_of(*plan.spec);
  if (shape.thousandths() == 0) return;
  const NodeFit fit(ledger, shape);
  std::vector<const std::string*> names;
  for (NodeId node = 0; node < ledger.node_limit(); ++node) {
    if (!context_.queue_nodes.has_others(node, queue_) || !is_partly_used(ledger, node) ||
        !NodeFit::could_ever_hold(ledger.node(node), shape) || fit.copies(node) > 0)
      continue;
    for (const SlotId slot : ledger.slots_on(node)) {
      const WorkloadInfo* other =
          context_.workloads.find(context_.workloads.owner_of(ledger.slot(slot)));
      const QueueId queue = other ? other->queue_nodes.queue : kNone;
      if (queue == kNone || queue == queue_ || !other->quota_usage) continue;
      const Charge* main = quotas.main_charge(other->quota_usage->charges);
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
