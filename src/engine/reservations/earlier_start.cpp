#include "engine/reservations/earlier_start.h"

#include <algorithm>
#include <map>
#include <vector>

#include "engine/fit/inter_pod_fit.h"
#include "engine/reservations/future_view.h"
#include "engine/reservations/reservation_mask.h"

namespace muster::engine {
namespace {

// The level of which one domain must hold all the pods, if they are alike and none may be left out.
std::optional<int> level_for_all(const Workload& spec, const PlacementRequest& request) {
  const GroupToPlace& pod_set = request.largest_pod_set(request.groups[0]);
  const SameDomain* same_domain = request.narrowest_same_domain(pod_set);
  const bool is_whole = !spec.root.minimum && !spec.queue_binding->min_pods &&
                        std::cmp_equal(pod_set.pod_count, request.pods.size());
  if (!same_domain || !is_whole || !pod_set.one_shape || request.choices > 1) return std::nullopt;
  return same_domain->level;
}

}  // namespace

EarlierStart::EarlierStart(const SchedulingContext& context, const WorkloadInfo& workload,
                           const Reservation& reservation, std::span<const Reservation> ahead,
                           Time now)
    : context_(context),
      workload_(workload),
      now_(now),
      latest_(reservation.start - Duration(1)),
      in_way_(overlapping({latest_, ahead}, workload.spec.timing.latest_end(now))) {}

bool EarlierStart::may_have_quota() const {
  const std::optional<FlavorOptions>& options =
      workload_.queue_handle->equivalence_class().flavor_options;
  if (!options) return true;
  QuotaTracker& tracker = context_.quota_tracker;
  // Whether the reservations of other queues count depends on who borrows by then.
  ProtectedReservations own;
  std::ranges::copy_if(in_way_, std::back_inserter(own), [&](const Reservation* other) {
    return !other->charges.empty() && tracker.quotas().cell(other->charges[0].cell).queue ==
                                          workload_.queue_handle->sub_queue->queue;
  });
  const auto fits = [&](const FlavorOptions::Option& option) {
    return tracker.will_fit(option.charges, latest_, UsageView::AfterPreemption) &&
           !deprived_of_quota(tracker, own, latest_, option.charges);
  };
  return std::ranges::all_of(options->needs, [&](const FlavorOptions::Need& need) {
    return std::ranges::any_of(need.options, fits);
  });
}

// A flavor may add tolerations, so the pods' node rules are not tested.
bool EarlierStart::may_use_any(const NodeSet& nodes) {
  if (nodes.empty()) return false;
  Ledger& ledger = context_.ledger;
  const PlacementRequest request =
      context_.placer.read(workload_.spec, context_.workloads.member_nodes(workload_));
  const auto has_terms = [&](const PodToPlace& pod) {
    return InterPodFit::concerns(ledger, *pod.member->profile);
  };
  if (request.invalid || request.pods.empty() || std::ranges::any_of(request.pods, has_terms))
    return true;

  const TopologyTree& tree = *request.tree;
  const std::optional<int> required = level_for_all(workload_.spec, request);
  const int level = required.value_or(tree.node_level());
  NodeSet around;
  for (const NodeId node : nodes) {
    if (tree.leaf_of(node) == kNone || around.contains(node)) continue;
    for (const DomainId leaf : tree.below(tree.above(tree.leaf_of(node), level), tree.node_level()))
      around.insert(tree.node_at(leaf));
  }
  Transaction ended(ledger);
  for (const NodeId node : around) release_ending(ledger, node, now_, latest_, ended);
  const ReservationMask mask(ledger, in_way_, latest_,
                             [&](NodeId node) { return around.contains(node); });
  steps_ += std::ssize(around) + mask.steps();

  const int64_t need = required ? std::ssize(request.pods) : 1;
  for (const ShapeRef& shape : workload_.queue_handle->equivalence_class().shapes) {
    const NodeFit fit(ledger, *shape);
    std::map<DomainId, int64_t> room;
    for (const NodeId node : around) {
      const int32_t copies = fit.copies(node);
      if (copies > 0 && (room[tree.above(tree.leaf_of(node), level)] += copies) >= need)
        return true;
    }
  }
  return false;
}

}  // namespace muster::engine
