#include "engine/cycle/gang_recovery.h"

#include <memory>

#include "engine/admission/feasibility.h"
#include "engine/admission/relocation.h"
#include "engine/tracking/member_counts.h"

namespace muster::engine {

void GangRecovery::evict_requested(Time now, Decisions& decisions) {
  for (auto& [id, eviction] : std::exchange(requests_, {})) {
    WorkloadInfo* workload = workloads_.find(id);
    if (!workload || workload->is_evicting() ||
        !reconciler_.try_evict(*workload, std::move(eviction), now, decisions))
      continue;
    // Work with a Workload object has its backoff in that object's status.
    const CopyOnWrite<QueueBinding>& binding = workload->spec.queue_binding;
    if (workload->eviction->cause == Eviction::Cause::CannotStart &&
        (!binding || binding->has_no_workload_object))
      back_off(*workload, now);
  }
}

// Without a pause, the workload would take the same nodes again at once.
void GangRecovery::back_off(WorkloadInfo& workload, Time now) const {
  const ReadinessSettings& readiness = context_.settings.readiness;
  std::unique_ptr<RequeueBackoff>& backoff = workload.requeue_backoff;
  const Duration pause = readiness.next_backoff(backoff ? backoff->pause : Duration{});
  backoff = std::make_unique<RequeueBackoff>(RequeueBackoff{
      {Blocker::Kind::Held, "waits to be tried again, as " + workload.eviction->subject},
      pause,
      now + pause,
      pause == readiness.max_backoff});
}

void GangRecovery::move_unrepaired(Time now, Decisions& decisions) {
  for (const WorkloadId id : std::exchange(unrepaired_, {})) {
    WorkloadInfo* workload = workloads_.find(id);
    if (!workload || !should_move(*workload, now)) continue;
    const Eviction::Cause cause = workload->spec.is_increment()
                                      ? Eviction::Cause::PartialGangTimeout
                                      : Eviction::Cause::Displaced;
    if (reconciler_.try_evict(*workload, {cause}, now, decisions))
      reconciler_.reconcile(*workload, now, decisions);
  }
}

bool GangRecovery::should_move(const WorkloadInfo& workload, Time now) const {
  if (!workload.is_partial_gang() || workload.awaits_victims() || workload.is_evicting() ||
      !workload.spec.has_controller || scale_up_.is_booting_for(workload.id))
    return false;
  const MemberCounts counts = count_members(context_, workload);
  if (counts.started == 0 || counts.unplaced == 0 ||
      fits_once_leaving_pods_are_gone(context_, workload, now))
    return false;
  // The rest of a workload runs on without an increment, which loses nothing by going now.
  return workload.spec.is_increment() ||
         fits_after_move(context_, reservations_, workload, {.may_evict = true}, now);
}

}  // namespace muster::engine
