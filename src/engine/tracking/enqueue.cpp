#include "engine/tracking/enqueue.h"

namespace muster::engine {
namespace {

bool has_members_to_place(const WorkloadInfo& workload, const MemberCounts& counts) {
  // The lost members' nodes may come back, and nothing else says which domain the gang was in.
  if (counts.lost > 0 && counts.lost == counts.started && !workload.spec.root.minimum) return false;
  switch (workload.phase()) {
    case WorkloadPhase::Blocked:
    case WorkloadPhase::Pending:
    case WorkloadPhase::Running:
      return counts.unplaced > 0;
    case WorkloadPhase::Preempting:
    case WorkloadPhase::Repairing:
      return workload.preemption->victims_gone && !workload.awaits_admission_record();
    // Until an admission is recorded, the members that it leaves out are still in the spec.
    case WorkloadPhase::Admitted:
    case WorkloadPhase::Evicting:
      break;
  }
  return false;
}

}  // namespace

void enqueue_if_ready(const SchedulingContext& context, const Reservations& reservations,
                      SchedulingQueue& queue, WorkloadInfo& workload, const MemberCounts& counts) {
  using Kind = ClassQueue::EntryKind;
  if (!has_members_to_place(workload, counts) || workload.later_step_refusal ||
      !is_placed_by_engine(workload) || blocker_of(context, workload, counts))
    return;
  const Workload& spec = workload.spec;
  const bool awaits_late_members = counts.started > 0 && !spec.root.minimum;
  if (workload.awaits_victims() || workload.admission || awaits_late_members) {
    workload.queue_handle = queue.add(workload.id, spec, Kind::InProgress, kNone);
    return;
  }
  const QueueId quota_queue =
      spec.queue_binding ? context.quota_tracker.quotas().find(spec.queue_binding->queue) : kNone;
  if (spec.queue_binding && quota_queue == kNone) return;
  const bool is_like_others = counts.unplaced == counts.members &&
                              !workload.preemption_backoff.is_active && !spec.keeps_place;
  const Kind kind = is_like_others ? Kind::Shared : Kind::Unique;
  workload.queue_handle = queue.add(
      workload.id, spec, reservations.find(workload.id) ? Kind::Reserved : kind, quota_queue);
}

}  // namespace muster::engine
