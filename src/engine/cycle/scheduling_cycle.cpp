#include "engine/cycle/scheduling_cycle.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace muster::engine {
namespace {

// Throttled queues get this small a part of a budget, since work that arrives meanwhile must wait.
constexpr int64_t kThrottledBudgetDivisor = 256;
constexpr int64_t kMinThrottledSteps = 16;

bool has_queue_that_divides_cluster(const QuotaForest& quotas) {
  for (QueueId id = 0; id < quotas.size(); ++id) {
    if (quotas.divides_cluster(id)) return true;
  }
  return false;
}

}  // namespace

Decisions SchedulingCycle::run() && {
  const bool had_events = parts_.workloads.has_dirty();
  parts_.context.current_workload = WorkloadId::None;

  // 1. Let the time pass, and work out what the events since the last cycle mean.
  expire_timers();
  apply_events();

  // 2. Bring the changed workloads up to date, which queues those that need nodes.
  parts_.reconciler.reconcile_dirty(now_, decisions_);
  parts_.scale_up.renew_reservations(parts_.cluster.has_changed(), now_);
  activate_pending();

  // 3. Try the queued workloads in order. Each starts, preempts or becomes inadmissible.
  bool has_more_work = schedule_pending();

  // 4. Plan more nodes for the workloads that did not fit.
  if (!has_more_work && parts_.scale_up.next_deadline(now_) <= now_) {
    parts_.scale_up.replan(now_);
    decisions_.has_scale_up_plan = true;
    has_more_work = schedule_pending();
    parts_.scale_up.mark_clean();  // The refusals that the plan itself causes need no second plan.
  }

  // 5. Move the partial gangs that cannot be repaired in place, unless a scale-up may yet do that.
  while (!has_more_work && parts_.recovery.has_unrepaired() &&
         parts_.scale_up.next_deadline(now_) == kNever) {
    parts_.recovery.move_unrepaired(now_, decisions_);
    has_more_work = schedule_pending();
  }

  // 6. Give the throttled queues a turn, in a cycle that had nothing else to do.
  if (!has_more_work && parts_.queue.has_throttled_work()) {
    has_more_work = true;
    if (!had_events) schedule_throttled();
  }

  // 7. Say when to run again.
  set_deadlines(has_more_work);
  return std::move(decisions_);
}

void SchedulingCycle::expire_timers() {
  parts_.brake.expire(now_, decisions_);
  parts_.cluster.expire(now_);
  parts_.reconciler.expire(now_);
  parts_.replacement_quota.release_due(now_);
}

void SchedulingCycle::apply_events() {
  const SchedulingContext& context = parts_.context;
  context.placer.fragmentation_model().recompute(context.ledger);
  parts_.recovery.evict_requested(now_, decisions_);
  parts_.pods.record_terminations(now_);
  if (parts_.cluster.has_changed()) {
    if (has_queue_that_divides_cluster(context.quota_tracker.quotas()))
      context.quota_tracker.set_capacity(parts_.cluster.total_capacity());
    parts_.starter.on_cluster_changed();
  }
  if (parts_.cluster.has_changed() || parts_.requeuer.has_freed_capacity() ||
      parts_.conflicts.has_suspect_nodes())
    parts_.scale_up.mark_dirty();
  parts_.conflicts.check(decisions_);
}

void SchedulingCycle::activate_pending() {
  parts_.queue.begin_cycle(now_);
  parts_.requeuer.expire(now_);
  if (!parts_.cluster.has_changed()) return;
  parts_.queue.activate_inadmissible();
  parts_.queue.activate_infeasible(parts_.cluster.edited_nodes());
  parts_.reservations.cluster_changed();
  parts_.cluster.clear_changes();
}

// What one start frees or places may be what a workload that was refused earlier waits for, so the
// passes repeat until one does nothing.
bool SchedulingCycle::schedule_pending() {
  bool has_more_work = true;
  while (has_more_work && budget_ > 0) has_more_work = run_pass();
  return has_more_work;
}

bool SchedulingCycle::run_pass() {
  // a. Queue the preemptors whose victims have left, and all else that the last pass changed.
  parts_.preemptor.check_pending(now_);
  parts_.reconciler.reconcile_dirty(now_, decisions_);

  // b. Offer what was freed: first to the reservations, so that capacity which is freed early can
  // go to them, and then to the inadmissible workloads.
  QuotaTracker& quota_tracker = parts_.context.quota_tracker;
  quota_tracker.decayed_usage().apply_changes(now_);
  const bool has_freed_quota = quota_tracker.take_freed();
  if (has_freed_quota) {
    parts_.requeuer.on_quota_freed();
    parts_.scale_up.mark_dirty();
  }
  if (has_freed_quota || parts_.requeuer.has_freed_capacity()) parts_.reservations.mark_dirty();
  bool has_worked = parts_.reservations.is_due(now_);
  if (has_worked) replan_reservations();
  parts_.requeuer.flush();

  // c. Try workloads until the queue has none left, or the reservations must be planned again.
  for (WorkloadId next{}; budget_ > 0 && (next = parts_.queue.next()) != WorkloadId::None;) {
    has_worked = true;
    budget_ -= parts_.starter.try_start(next, now_, decisions_);
    if (parts_.reservations.is_dirty(now_)) break;
  }
  return has_worked;
}

void SchedulingCycle::replan_reservations() {
  WorkloadStore& workloads = parts_.workloads;
  const Reservations::Changes changes = parts_.reservations.replan(now_);
  if (changes.freed_capacity) parts_.requeuer.on_reservation_released();
  // A workload with a reservation has an equivalence class of its own, so it must be queued again.
  for (const auto* ids : {&changes.made, &changes.expired, &changes.dropped}) {
    for (const WorkloadId id : *ids) workloads.mark_dirty(id);
  }
  std::ranges::copy(changes.made, std::back_inserter(decisions_.reserved));
  std::ranges::copy(changes.expired, std::back_inserter(decisions_.lapsed));
  for (const auto& [guest, holder] : changes.displaced) {
    parts_.reconciler.try_evict(*workloads.find(guest),
                                {Eviction::Cause::Backfill, workloads.find(holder)->spec.name},
                                now_, decisions_);
  }
  parts_.reconciler.reconcile_dirty(now_, decisions_);
  if (parts_.context.settings.reservations.defragments) parts_.starter.defragment(now_, decisions_);
}

// Stops at the first start, since the next cycle must deal with its consequences first.
void SchedulingCycle::schedule_throttled() {
  int64_t budget = kMinThrottledSteps + budget_ / kThrottledBudgetDivisor;
  const uint64_t starts = parts_.starter.starts();
  for (WorkloadId next{}; parts_.starter.starts() == starts &&
                          (next = parts_.queue.next_throttled(budget)) != WorkloadId::None;) {
    budget -= SchedulingQueue::kStepsPerRefusal + parts_.starter.try_start(next, now_, decisions_);
    parts_.scale_up.mark_dirty();  // The last scale-up plan was made without this refusal.
  }
}

void SchedulingCycle::set_deadlines(bool has_more_work) {
  Time& next = decisions_.next_deadline;
  Time& idle = decisions_.idle_deadline;
  next = has_more_work || !decisions_.regroupings.empty()
             ? now_
             : std::min({parts_.reconciler.next_deadline(), parts_.reservations.next_deadline(now_),
                         parts_.requeuer.next_deadline(), parts_.scale_up.next_deadline(now_),
                         parts_.context.brake.next_deadline(),
                         parts_.replacement_quota.next_deadline()});
  idle = std::min({parts_.reservations.retry(), parts_.reconciler.idle_deadline(),
                   parts_.scale_up.idle_deadline(now_)});
  // A workload that outruns its expected end matters only if a reservation counts on that end.
  Time& overrun = parts_.reservations.all().empty() ? idle : next;
  overrun = std::min(overrun, parts_.runs.next_deadline());
}

}  // namespace muster::engine
