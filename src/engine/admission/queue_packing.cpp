#include "engine/admission/queue_packing.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "engine/fit/node_fit.h"

namespace muster::engine {
namespace {

constexpr size_t kMaxNamedWorkloads = 3;

bool is_part_of(int64_t thousandths, const Node& node) {
  return thousandths > 0 && thousandths / kWholeCard < node.accelerators();
}

bool is_partly_used(const Ledger& ledger, NodeId node) {
  AcceleratorCount used;
  for (const SlotId slot : ledger.slots_on(node)) used.add(ledger.slot(slot).shape());
  return is_part_of(used.thousandths(), ledger.node(node));
}

const PodShape& largest_shape_of(const Workload& spec) {
  const PodShape* largest = nullptr;
  spec.root.for_each_pod_set([&](const Group& pod_set) {
    const PodShape& shape = *pod_set.members[0].profile->shape;
    if (!largest || shape.thousandths() > largest->thousandths()) largest = &shape;
  });
  return *largest;
}

// Whether the queue's nominal quota covers this node on top of those that its endless work is on.
bool can_afford_node(const SchedulingContext& context, const Charges& charges, NodeId node) {
  const QuotaForest& quotas = context.quota_tracker.quotas();
  const CellId cell = quotas.main_charge(charges)->cell;
  const Amount taken =
      context.ledger.node(node).accelerators() + context.queue_nodes.endless_accelerators(cell);
  return quotas.scaled(cell, taken) <= quotas.cell(cell).nominal;
}

// Such work cannot be preempted, and may never leave its node.
bool is_endless_and_guaranteed(const SchedulingContext& context, const PlanRequest& request,
                               const AdmissionPlan& plan) {
  return context.run_times.is_endless(request.workload.spec.timing) &&
         plan.ownership != QuotaOwnership::Borrowed;
}

// A scan of all nodes' free resources is about this much quicker, for each, than a look at one.
constexpr size_t kScannedPerNodeRead = 32;

std::vector<NodeId> with_room_among(const QueueNodes::Counts& nodes, const Ledger& ledger,
                                    const NodeFit& fit) {
  std::vector<NodeId> found;
  const bool scans = nodes.size() * kScannedPerNodeRead > ledger.node_limit();
  if (scans) found = ledger.free_resources().nodes_with_room(fit.demands());
  if (!scans || found.size() > nodes.size()) {
    const auto keys = nodes | std::views::keys;
    found.assign(keys.begin(), keys.end());
  }
  std::erase_if(found, [&](NodeId node) { return fit.copies(node) == 0 || !nodes.contains(node); });
  return found;
}

// The queue's own nodes come first, then empty ones if its quota is worth one, and last those where
// another queue's work may stay for ever.
struct QueueNodeRanking {
  const QueueNodes& nodes;
  const QueueNodes::Counts& own;
  QueueId queue;
  bool is_endless;
  bool takes_node;

  int32_t operator()(NodeId node) const {
    if (own.contains(node)) return is_endless || !nodes.has_endless_others(node, queue) ? 0 : 2;
    if (nodes.has_endless_others(node, queue) && (takes_node || !is_endless)) return 3;
    return takes_node && nodes.has_others(node, queue) ? 2 : 1;
  }
};

}  // namespace

int64_t pack_onto_queue_nodes(const SchedulingContext& context, const PlanRequest& request,
                              AdmissionPlan& plan) {
  Placement& placement = plan.preemption.placement;
  if (!request.is_for_start() || plan.charges.empty() || placement.assignments.empty() ||
      context.settings.scorer == "spread")
    return 0;
  const Ledger& ledger = context.ledger;
  const QueueNodes& nodes = context.queue_nodes;
  const QueueId queue = request.queue;
  const NodeId chosen = placement.assignments[0].node;
  const PodShape& shape = largest_shape_of(*plan.spec);
  const bool is_endless = is_endless_and_guaranteed(context, request, plan);
  // A gang that will end does better to stay close together.
  if (!is_part_of(shape.thousandths(), ledger.node(chosen)) ||
      (!is_endless && !is_part_of(size_of(*plan.spec).weight, ledger.node(chosen))))
    return 0;

  const QueueNodes::Counts& own = is_endless ? nodes.endless_of(queue) : nodes.of(queue);
  const auto is_on_own_node = [&](const Assignment& one) {
    return own.contains(one.node) && !nodes.has_endless_others(one.node, queue);
  };
  if (std::ranges::all_of(placement.assignments, is_on_own_node)) return 0;
  const QueueNodeRanking rank_of{nodes, own, queue, is_endless,
                                 can_afford_node(context, plan.charges, chosen)};
  const NodeFit fit(ledger, shape);
  const std::vector<NodeId> own_with_room = with_room_among(own, ledger, fit);
  const auto is_good = [&](const Assignment& one) { return rank_of(one.node) <= 1; };
  if (own_with_room.empty() && std::ranges::all_of(placement.assignments, is_good)) return 0;

  // Other pod sets may use any node that is of no use to the largest pods.
  const std::vector<NodeId> with_room =
      plan.spec->root.size() == 1 ? std::vector<NodeId>()
                                  : ledger.free_resources().nodes_with_room(fit.demands());
  const auto rank_if_usable = [&](NodeId node) {
    return with_room.empty() || std::ranges::binary_search(with_room, node) ? rank_of(node) : 1;
  };
  const NodeRanks ranks{rank_if_usable, own_with_room};
  Placement packed = context.placer.place(
      *plan.spec, context.workloads.member_nodes(request.workload), nullptr, &ranks);
  const int64_t steps = packed.steps;
  if (packed.found()) placement = std::move(packed);
  return steps;
}

bool should_reclaim_queue_nodes(const SchedulingContext& context, const PlanRequest& request,
                                const AdmissionPlan& plan) {
  const QueueNodes::Counts& own = context.queue_nodes.endless_of(request.queue);
  const Placement& placement = plan.preemption.placement;
  if (!request.is_for_start() || own.empty() || plan.charges.empty() || placement.is_remote ||
      !is_endless_and_guaranteed(context, request, plan))
    return false;
  if (!placement.assignments.empty()) {
    const NodeId chosen = placement.assignments[0].node;
    if (own.contains(chosen) || can_afford_node(context, plan.charges, chosen)) return false;
  }

  const Ledger& ledger = context.ledger;
  const int64_t thousandths = largest_shape_of(*plan.spec).thousandths();
  const auto may_go = [&](SlotId id) {
    return !ledger.slot(id).leaving && !ledger.slot(id).permanent;
  };
  const auto is_of_other_queue = [&](SlotId slot) {
    const WorkloadInfo* other =
        context.workloads.find(context.workloads.owner_of(ledger.slot(slot)));
    return other && other->candidate && other->candidate->queue != request.queue;
  };
  // The count saves looking up the owners on most nodes, which have only this queue's work.
  return std::ranges::any_of(own, [&](const auto& entry) {
    const auto [node, own_pods] = entry;
    return std::ranges::count_if(ledger.slots_on(node), may_go) > own_pods &&
           is_part_of(thousandths, ledger.node(node)) &&
           std::ranges::any_of(ledger.slots_on(node), is_of_other_queue);
  });
}

void name_guaranteed_work(const SchedulingContext& context, const PlanRequest& request,
                          const AdmissionPlan& plan) {
  if (plan.charges.empty() || request.quota_mode != QuotaMode::Free ||
      plan.ownership == QuotaOwnership::Borrowed)
    return;
  const PodShape& shape = largest_shape_of(*plan.spec);
  if (shape.thousandths() == 0) return;
  const QuotaForest& quotas = context.quota_tracker.quotas();
  const Ledger& ledger = context.ledger;
  const NodeFit fit(ledger, shape);
  std::vector<const std::string*> names;
  for (NodeId node = 0; node < ledger.node_limit(); ++node) {
    if (!context.queue_nodes.has_others(node, request.queue) || !is_partly_used(ledger, node) ||
        !NodeFit::could_ever_hold(ledger.node(node), shape) || fit.copies(node) > 0)
      continue;
    for (const SlotId slot : ledger.slots_on(node)) {
      const WorkloadInfo* other =
          context.workloads.find(context.workloads.owner_of(ledger.slot(slot)));
      const QueueId queue = other ? other->queue_nodes.queue : kNone;
      if (queue == kNone || queue == request.queue || !other->quota_usage) continue;
      const Charge* main = quotas.main_charge(other->quota_usage->charges);
      if (main && !quotas.must_borrow({main->cell, 0}, queue)) names.push_back(&other->spec.name);
    }
  }
  std::ranges::sort(names, {}, [](const std::string* name) -> const std::string& { return *name; });
  names.erase(std::ranges::unique(names).begin(), names.end());
  auto& guaranteed = request.why->guaranteed;
  if (names.size() <= guaranteed.count) return;
  guaranteed = {.count = names.size()};
  for (const std::string* name : names | std::views::take(kMaxNamedWorkloads))
    guaranteed.first.push_back(*name);
}

}  // namespace muster::engine
