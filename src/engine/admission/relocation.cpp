#include "engine/admission/relocation.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <absl/cleanup/cleanup.h>

#include "engine/admission/admission_planner.h"
#include "engine/ledger/transaction.h"
#include "engine/placement/followers.h"
#include "engine/preemption/disruption_tracker.h"
#include "engine/tracking/member_counts.h"

namespace muster::engine {
namespace {

void remove_moved_pods(Group& group, const PodMove& move) {
  for (Member& member : group.members) {
    if (move.includes(member.pod)) member.pod = PodId::None;
  }
  for (Group& child : group.children) remove_moved_pods(child, move);
}

// Takes off the node selector that an admission has added to a Job's pods.
void restore_selector(Group& pod_set, const PodShape& original) {
  if (pod_set.members.empty()) return;
  PodProfile profile = *pod_set.members[0].profile;
  PodShape shape = *profile.shape;
  shape.node_rules.required = original.node_rules.required;
  profile.shape = std::make_shared<PodShape>(std::move(shape));
  const ProfileRef restored = std::make_shared<PodProfile>(std::move(profile));
  for (Member& member : pod_set.members) member.profile = restored;
}

// The workload as it would be once the moved pods are gone.
WorkloadInfo after_move(const WorkloadStore& workloads, const WorkloadInfo& workload,
                        const PodMove& move) {
  const bool is_whole = move.pods.empty();
  WorkloadInfo moved{workload.spec, workload.id};
  Group& root = moved.spec.root;
  if (is_whole) unpin_followers(root);
  if (moved.spec.queue_binding) {
    QueueBinding& binding = moved.spec.queue_binding.edit();
    // The pods that go give back what their replacements take of a ResourceQuota.
    binding.resource_quotas.clear();
    // Only a partial gang would start again with fewer pods than it has.
    if (!workload.is_partial_gang()) binding.min_pods.reset();
    if (is_whole && binding.original_shape) restore_selector(root, *binding.original_shape);
  }
  if (std::exchange(root.minimum, std::nullopt))
    std::erase_if(root.members,
                  [&](const Member& member) { return !workloads.slot_of(member.pod); });
  remove_moved_pods(root, move);
  if (is_whole) return moved;
  moved.holds = workload.holds;
  if (workload.admission) moved.admission = std::make_unique<Admission>(*workload.admission);
  if (workload.quota_usage) moved.quota_usage = std::make_unique<QuotaUsage>(*workload.quota_usage);
  return moved;
}

}  // namespace

bool may_leave_nodes(const SchedulingContext& context, const WorkloadInfo& workload,
                     const PodMove& move) {
  if (workload.is_evicting() ||
      (!workload.spec.root.minimum && count_members(context, workload).missing > 0))
    return false;
  Workload leaving;
  workload.spec.root.for_each_member([&](const Member& member) {
    if (move.includes(member.pod) && context.workloads.slot_of(member.pod))
      leaving.root.members.push_back(member);
  });
  return !leaving.root.members.empty() &&
         DisruptionTracker(context.budgets, context.ledger, context.workloads)
                 .violated_with(leaving) == 0;
}

bool fits_after_move(const SchedulingContext& context, const Reservations& reservations,
                     const WorkloadInfo& workload, const PodMove& move, Time now) {
  const bool is_whole = move.pods.empty();
  Ledger& ledger = context.ledger;
  Transaction without(ledger);
  context.workloads.for_each_slot(workload, [&](SlotId slot) {
    if (move.includes(ledger.slot(slot).pod)) without.release(slot);
  });
  for (const NodeId node : context.risky_nodes.awaiting_maintenance())
    without.add(block_node(node));
  for (const std::string& node : move.avoided_nodes)
    without.add(block_node(ledger.find_node(node)));

  const WorkloadInfo moved = after_move(context.workloads, workload, move);
  const QuotaUsage* returned = is_whole ? workload.quota_usage.get() : nullptr;
  if (returned) context.quota_tracker.simulate(*returned, -1);
  const absl::Cleanup restore = [&] {
    if (returned) context.quota_tracker.simulate(*returned, 1);
  };
  AdmissionPlanner planner(
      context, moved, is_whole ? reservations.window_for(workload.id, now) : PlanningWindow{now});
  return (move.may_evict ? planner.plan() : planner.plan_at(QuotaMode::Free)).plan.has_value();
}

}  // namespace muster::engine
