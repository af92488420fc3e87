#include "engine/tracking/member_counts.h"

#include <optional>

namespace muster::engine {
namespace {

// Remote work gets only quota here, so its members count as placed once it has that.
bool needs_nodes(const WorkloadInfo& workload) {
  return workload.spec.is_remote() ? !workload.admission && !workload.awaits_victims()
                                   : is_placed_by_engine(workload);
}

// A pause lets work through that has nodes already, or for which others have been evicted.
const Blocker* brake_blocker(const Brake& brake, const WorkloadInfo& workload,
                             const MemberCounts& counts) {
  static const Blocker paused{Blocker::Kind::Held, "waits while admissions are paused"};
  static const Blocker quarantined{
      Blocker::Kind::Held, "is set aside, as Muster crashed while it weighed this workload"};
  if (!brake.quarantine().empty() && brake.quarantine().contains(workload.spec.name))
    return &quarantined;
  const bool is_under_way =
      counts.started + counts.planned > 0 || workload.admission || workload.awaits_victims();
  return brake.pauses().admissions && !is_under_way ? &paused : nullptr;
}

}  // namespace

MemberCounts count_members(const SchedulingContext& context, const WorkloadInfo& workload) {
  MemberCounts counts;
  const bool wants_nodes = needs_nodes(workload);
  workload.spec.root.for_each_member([&](const Member& member) {
    const Slot* slot = context.workloads.slot_of(member.pod);
    const bool is_unplaced = !slot && wants_nodes && !workload.holds.contains(member.rank);
    const bool has_started = slot && !slot->withdrawable();
    ++counts.members;
    counts.unplaced += static_cast<int>(is_unplaced);
    counts.started += static_cast<int>(has_started);
    counts.planned += static_cast<int>(slot && !has_started);
    if (member.late) return;
    const bool has_no_pod = member.pod == PodId::None;
    const bool is_lost = has_started && !context.ledger.exists(slot->node);
    counts.without_pod += static_cast<int>(has_no_pod);
    counts.lost += static_cast<int>(is_lost);
    counts.missing += static_cast<int>(has_no_pod || is_lost || is_unplaced);
  });
  counts.runs = counts.started > 0 || context.workloads.has_running_increments(workload.id);
  return counts;
}

bool is_placed_by_engine(const WorkloadInfo& workload) {
  const CopyOnWrite<QueueBinding>& binding = workload.spec.queue_binding;
  return !binding || binding->bind_mode != QueueBinding::BindMode::None;
}

// A gang that a stray pod has made invalid has no members, so it is never found lacking, and its
// other pods are not evicted.
bool lacks_members(const WorkloadInfo& workload, const MemberCounts& counts) {
  if (counts.missing == 0 || !is_placed_by_engine(workload) || workload.spec.is_remote())
    return false;
  if (workload.admission) return workload.spec.queue_binding->may_start || counts.unplaced > 0;
  const bool is_alone = counts.members == 1 && counts.started == 1;
  return !workload.spec.root.minimum && counts.runs && !is_alone;
}

// Missing and gated pods keep a gang from starting, but a gang that has begun holds nodes for them.
const Blocker* blocker_of(const SchedulingContext& context, const WorkloadInfo& workload,
                          const MemberCounts& counts) {
  static const Blocker gang_first{Blocker::Kind::Held,
                                  "is above the minimum of its workload, which starts first"};
  const std::optional<Blocker>& own = workload.spec.blocker;
  const bool has_begun = counts.started > 0 || workload.admission;
  if (own && (!has_begun || own->is_final())) return &*own;
  const WorkloadInfo* gang = has_begun ? nullptr : context.workloads.gang_of(workload);
  if (gang && !gang->may_grow()) return &gang_first;
  return brake_blocker(context.brake, workload, counts);
}

}  // namespace muster::engine
