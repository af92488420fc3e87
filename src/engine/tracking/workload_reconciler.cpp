#include "engine/tracking/workload_reconciler.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "engine/admission/admission_planner.h"
#include "engine/tracking/enqueue.h"

namespace muster::engine {

void WorkloadReconciler::reconcile_dirty(Time now, Decisions& decisions) {
  for (const WorkloadId id : workloads_.take_dirty()) {
    WorkloadInfo* workload = workloads_.find(id);
    if (!workload) continue;
    if (std::exchange(workload->needs_replan, false)) slots_.withdraw(*workload);
    reconcile(*workload, now, decisions);
    workload->is_dirty = false;
    if (workload->is_waiting) decisions.waiting.push_back(id);
  }
}

void WorkloadReconciler::reconcile(WorkloadInfo& workload, Time now, Decisions& decisions) {
  // With the flag set, nothing below lists the workload for another reconcile.
  const bool was_dirty = std::exchange(workload.is_dirty, true);
  const bool had_started = workload.has_started();
  workload.leave_queue();

  // 1. Follow the recorded admission, and bind the pods that have holds.
  sync_admission(workload, now, decisions);
  slots_.claim_holds(workload, decisions);
  // The members that a repair was for have finished, or have got nodes in another way.
  if (workload.awaits_victims() && workload.admission && workload.holds.empty())
    slots_.withdraw(workload);

  // 2. Begin or end an eviction, and a run.
  MemberCounts counts = count_members(context_, workload);
  if (sync_partial_gang(workload, counts, now, decisions))
    counts = count_members(context_, workload);
  if (workload.is_evicting() && !workload.admission && !counts.runs) workload.eviction.reset();
  runs_.sync_start(workload, counts, now);

  // 3. Queue the members that need nodes.
  const Time resumes_at = sync_queue(workload, counts, now);

  // 4. Update what other workloads' decisions read: the end, the quota and the candidates.
  runs_.sync_end(workload, now);
  if (std::exchange(workload.could_grow, workload.may_grow()) != workload.may_grow())
    workloads_.mark_increments_dirty(workload.id);
  accounting_.sync_quota(workload);
  const Time protected_until = accounting_.sync_candidate(workload, had_started, now);

  // 5. Set the timer for the next reconcile.
  const auto if_future = [&](Time time) { return time > now ? time : kNever; };
  timers_.set(
      workload.id,
      std::min({resumes_at, protected_until, if_future(partial_gang_deadline(workload, now)),
                if_future(workload.preemption_backoff.until),
                workload.preemption ? workload.preemption->deadline : kNever}));
  if (!workload.is_waiting) workload.waiting_since = now;
  set_waiting(workload, counts.unplaced > 0 || workload.awaits_victims() ||
                            lacks_members(workload, counts) ||
                            blocker_of(context_, workload, counts));
  workload.is_dirty = was_dirty;
}

void WorkloadReconciler::sync_admission(WorkloadInfo& workload, Time now, Decisions& decisions) {
  const CopyOnWrite<QueueBinding>& binding = workload.spec.queue_binding;
  if (!binding && !workload.admission) return;
  if (binding && binding->has_no_workload_object) {
    sync_admission_with_nodes(workload, now);
    if (binding->evicted && workload.admission && !workload.is_evicting())
      evict_or_defer(workload, Eviction::Cause::QueueStopped, now, decisions);
    return;
  }
  sync_recorded_admission(workload, now, decisions);

  // Pods that run without an admission are given the one that their nodes imply.
  if (!workload.needs_admission() || workload.is_evicting() ||
      count_members(context_, workload).started == 0)
    return;
  if (std::optional<Admission> implied = AdmissionPlanner(context_, workload).infer_admission()) {
    workload.admission = std::make_unique<Admission>(std::move(*implied));
    workload.admission->since = now;
    decisions.admissions.push_back(workload.id);
  }
}

// An admission that has never been recorded stands, since its write may be on its way.
void WorkloadReconciler::sync_recorded_admission(WorkloadInfo& workload, Time now,
                                                 Decisions& decisions) {
  const CopyOnWrite<QueueBinding>& binding = workload.spec.queue_binding;
  if (binding && binding->admission) {
    if (workload.awaits_victims() && !workload.admission) slots_.withdraw(workload);
    // The Workload object keeps only whole seconds, and preemption needs to know what is newest.
    const Time since = workload.admission ? workload.admission->since : binding->admission->since;
    workload.admission = std::make_unique<Admission>(*binding->admission);
    workload.admission->since = since;
    workload.is_admission_recorded = true;
    if (binding->evicted && !workload.is_evicting())
      evict(workload, {Eviction::Cause::Recorded}, now, decisions);
  } else if (std::exchange(workload.is_admission_recorded, false) || !binding) {
    slots_.withdraw(workload);
    if (count_members(context_, workload).started == 0)
      accounting_.keep_quota_for_replacement(workload);
    workload.admission.reset();
  }
}

// Work without a Workload object is admitted for as long as it has nodes, and is charged for the
// members that it has at present.
void WorkloadReconciler::sync_admission_with_nodes(WorkloadInfo& workload, Time now) {
  MemberCounts counts = count_members(context_, workload);
  // A workload that has grown before it started asks for quota again.
  if (workload.admission && workload.is_admission_stale && counts.started == 0 &&
      counts.unplaced > 0) {
    slots_.withdraw(workload);
    counts = count_members(context_, workload);
  }
  // A preemptor's holds are not its own yet. It keeps an admission only if it is being repaired.
  const bool has_nodes = workload.awaits_victims()
                             ? workload.admission != nullptr
                             : counts.started + counts.planned > 0 || !workload.holds.empty();
  if (!has_nodes) {
    workload.admission.reset();
  } else if (!workload.admission || workload.is_admission_stale) {
    const Time since = workload.admission ? workload.admission->since
                                          : std::min(now, workloads_.first_pod_start(workload));
    // If its queue or flavor has been deleted, it keeps the admission that it had.
    if (std::optional<Admission> implied = AdmissionPlanner(context_, workload).infer_admission()) {
      workload.admission = std::make_unique<Admission>(std::move(*implied));
      workload.admission->since = since;
    }
  }
  workload.is_admission_stale = false;
  workload.is_admission_recorded = workload.admission != nullptr;
}

bool WorkloadReconciler::sync_partial_gang(WorkloadInfo& workload, const MemberCounts& counts,
                                           Time now, Decisions& decisions) {
  const bool is_evicting = workload.is_evicting();
  // A running increment may stand in for the missing members.
  if (counts.missing > 0 && !workload.is_partial_gang() && !is_evicting &&
      workloads_.has_running_increments(workload.id))
    decisions.regroupings.push_back({workload.id});
  const bool is_partial = !is_evicting && lacks_members(workload, counts);
  workload.partial_since = is_partial ? std::min(workload.partial_since, now) : kNever;
  if (partial_gang_deadline(workload, now) > now) return false;
  evict_or_defer(workload, Eviction::Cause::PartialGangTimeout, now, decisions);
  if (workload.is_evicting()) workload.partial_since = kNever;
  return workload.is_evicting();
}

// The gang timeout is extended while victims are leaving or nodes are booting for the gang.
Time WorkloadReconciler::partial_gang_deadline(const WorkloadInfo& workload, Time now) const {
  if (!workload.is_partial_gang()) return kNever;
  const Time due = workload.partial_since + context_.settings.gang_timeout;
  if (due > now || !(workload.awaits_victims() || scale_up_.is_booting_for(workload.id)))
    return due;
  return std::min(now + kStuckPodTimeout, due + context_.settings.autoscaling.provision_time);
}

Time WorkloadReconciler::sync_queue(WorkloadInfo& workload, const MemberCounts& counts, Time now) {
  const RequeueBackoff* backoff = workload.requeue_backoff.get();
  Time resumes_at = std::max(workload.spec.timing.not_before, backoff ? backoff->until : Time{});
  if (resumes_at <= now) {
    enqueue_if_ready(context_, reservations_, queue_, workload, counts);
    resumes_at = kNever;
  } else if (backoff && backoff->is_chronic) {
    chronic_retries_.set(workload.id, std::exchange(resumes_at, kNever));
  }
  workload.awaits_first_placement =
      workload.is_queued_as_new() && counts.unplaced == counts.members;
  if (const Reservation* own = reservations_.find(workload.id);
      own && own->kind != Reservation::Kind::Move && !workload.awaits_first_placement &&
      reservations_.cancel(workload.id))
    requeuer_.on_reservation_released();
  return resumes_at;
}

void WorkloadReconciler::set_waiting(WorkloadInfo& workload, bool is_waiting) {
  const bool was_waiting = std::exchange(workload.is_waiting, is_waiting);
  if (was_waiting) scale_up_.mark_dirty();
  if (is_waiting && !was_waiting) scale_up_.on_new_demand();
  waiting_workloads_ += static_cast<size_t>(is_waiting) - static_cast<size_t>(was_waiting);
}

void WorkloadReconciler::forget(WorkloadInfo& workload) {
  reservations_.forget(workload.id);
  if (reservations_.cancel(workload.id)) requeuer_.on_reservation_released();
  timers_.erase(workload.id);
  chronic_retries_.erase(workload.id);
  eviction_deferred_.erase(workload.id);
  set_waiting(workload, false);
}

void WorkloadReconciler::evict(WorkloadInfo& workload, Eviction eviction, Time now,
                               Decisions& decisions) {
  eviction.decided = now;
  workload.eviction = std::make_unique<Eviction>(eviction);
  reservations_.mark_dirty();
  slots_.withdraw(workload);
  bool has_pods = false;
  const auto mark_leaving = [&](SlotId slot) {
    has_pods = true;
    context_.ledger.set_leaving(slot, true);
  };
  workloads_.for_each_slot(workload, mark_leaving);
  // The writes that evict a gang evict its increments too, so those are not listed.
  for (const WorkloadId id : workloads_.increments_of(workload.id)) {
    WorkloadInfo& increment = *workloads_.find(id);
    slots_.withdraw(increment);
    workloads_.for_each_slot(increment, mark_leaving);
    if (!increment.is_evicting()) increment.eviction = std::make_unique<Eviction>(eviction);
    reconcile(increment, now, decisions);
  }
  if (eviction.cause != Eviction::Cause::Recorded && (has_pods || workload.admission))
    decisions.evictions.push_back(workload.id);
}

bool WorkloadReconciler::try_evict(WorkloadInfo& workload, Eviction eviction, Time now,
                                   Decisions& decisions) {
  const Amount cost = workloads_.eviction_cost(workload);
  if (!brake_.allows_eviction(cost)) return false;
  brake_.count_eviction(cost, now);
  evict(workload, std::move(eviction), now, decisions);
  return true;
}

void WorkloadReconciler::evict_or_defer(WorkloadInfo& workload, Eviction::Cause cause, Time now,
                                        Decisions& decisions) {
  if (!try_evict(workload, {cause}, now, decisions)) eviction_deferred_.insert(workload.id);
}

void WorkloadReconciler::retry_deferred_evictions() {
  for (const WorkloadId id : std::exchange(eviction_deferred_, {})) workloads_.mark_dirty(id);
}

void WorkloadReconciler::expire(Time now) {
  const auto mark_due = [&](TimerQueue<WorkloadId>& timers) {
    while (const std::optional<WorkloadId> id = timers.take_due(now)) workloads_.mark_dirty(*id);
  };
  mark_due(timers_);
  runs_.expire(now);
  mark_due(chronic_retries_);
}

}  // namespace muster::engine
