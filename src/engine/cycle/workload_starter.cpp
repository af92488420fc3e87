#include "engine/cycle/workload_starter.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/admission/admission_planner.h"
#include "engine/admission/feasibility.h"
#include "model/backoff.h"

namespace muster::engine {
namespace {

constexpr ExponentialBackoff kSearchBackoff{std::chrono::minutes(2), std::chrono::minutes(64)};
constexpr int64_t kWholeBudget = int64_t{1} << 48;

}  // namespace

int64_t WorkloadStarter::try_start(WorkloadId id, Time now, Decisions& decisions) {
  WorkloadInfo& workload = *workloads_.find(id);

  // 1. A preemptor whose victims have left gives up what it held, and is planned again. Nobody can
  // come between the two.
  const bool has_preempted = workload.awaits_victims();
  const bool had_affinity = has_preempted && holds_slots_by_affinity(workload);
  if (has_preempted) {
    slots_.withdraw(workload);
    if (!workload.admission) accounting_.release_quota(workload);
    requeuer_.on_quota_freed();
  }

  // 2. Choose flavors, nodes and victims.
  preemptor_.expire_backoff(workload, now);
  PlanResult result = plan(workload, now);
  // The replacement of a victim draws the affinity to where it runs, and would do so each time.
  if (had_affinity && result.plan && !result.plan->immediate)
    preemptor_.count_reversal(workload, now);
  if (!has_preempted && regrouper_.request_before_start(workload, result, now, decisions))
    return kWholeBudget;
  if (result.plan) check_later_steps(workload, now);

  // 3. Start the workload, or else keep it from being tried until something changes.
  if (result.plan && !workload.later_step_refusal) {
    start(workload, *result.plan, now, decisions);
  } else if (has_preempted || workload.later_step_refusal) {
    reconciler_.reconcile(workload, now, decisions);
  } else if (!try_shorter_workload(workload, result, now, decisions)) {
    mark_inadmissible(workload, result, now);
  }
  return result.steps;
}

bool WorkloadStarter::holds_slots_by_affinity(const WorkloadInfo& workload) const {
  bool found = false;
  workloads_.for_each_slot(workload, [&](SlotId slot) {
    found |= std::ranges::count(context_.ledger.slot(slot).profile->shape->inter_pod_terms,
                                InterPodTerm::Kind::Affinity, &InterPodTerm::kind) > 0;
  });
  return found;
}

PlanResult WorkloadStarter::plan(WorkloadInfo& workload, Time now) const {
  PlanResult result = planner_.plan(workload, now);
  // A preemptor that has given up its slots is in no queue.
  const QueueId queue = workload.queue_handle ? workload.queue_handle->sub_queue->queue : kNone;
  if (result.plan) {
    workload.search_backoff = {};
  } else if (result.found_no_victims && queue != kNone && context_.retry_budget.is_empty(now)) {
    const Duration pause = kSearchBackoff.after(workload.search_backoff->pause);
    workload.search_backoff = CopyOnWrite(
        SearchBackoff{pause, now + pause, context_.quota_tracker.quotas().share(queue)});
  }
  return result;
}

// If a later step could never start, the first step would run for nothing.
void WorkloadStarter::check_later_steps(WorkloadInfo& workload, Time now) {
  if (!workload.awaits_first_placement || !workload.spec.later_steps) return;
  workload.later_step_refusal = CopyOnWrite<Refusal>::from_optional(
      refusal_of_later_steps(context_, workload, scale_up_.can_add_nodes(), now));
  if (workload.later_step_refusal) refused_for_later_step_.insert(workload.id);
}

void WorkloadStarter::on_cluster_changed() {
  for (const WorkloadId id : std::exchange(refused_for_later_step_, {})) {
    if (WorkloadInfo* workload = workloads_.find(id)) workload->later_step_refusal = {};
    workloads_.mark_dirty(id);
  }
}

// A refusal answers for a whole equivalence class, unless a reservation caused it: then the
// workload with the shortest time limit may still end in time. Returns whether that one started.
bool WorkloadStarter::try_shorter_workload(const WorkloadInfo& refused, PlanResult& result,
                                           Time now, Decisions& decisions) {
  if (!result.blocked_by_reservation ||
      (result.found_no_victims && context_.retry_budget.is_empty(now)))
    return false;
  WorkloadInfo* shorter = workloads_.find(refused.queue_handle->shorter_in_class());
  if (!shorter) return false;
  PlanResult second = plan(*shorter, now);
  result.steps += second.steps;
  if (second.plan) start(*shorter, *second.plan, now, decisions);
  return second.plan.has_value();
}

void WorkloadStarter::start(WorkloadInfo& workload, AdmissionPlan& plan, Time now,
                            Decisions& decisions) {
  ++starts_;
  if (workload.awaits_first_placement) {
    workload.start_kind =
        reservations_.find(workload.id) ? StartKind::Reserved : StartKind::Immediate;
    if (plan.backfills) workload.start_kind = StartKind::Backfilled;
  }
  if (plan.overrides_reservation || !workload.awaits_first_placement) reservations_.mark_dirty();
  if (reservations_.cancel(workload.id)) requeuer_.on_reservation_released();

  if (!plan.immediate) {
    preemptor_.preempt_for(workload, plan, now, decisions);
  } else if (plan.admission) {
    workload.admission = std::move(plan.admission);
    workload.admission->since = now;
    workload.is_admission_stale = false;
    decisions.admissions.push_back(workload.id);
  }
  slots_.assign(workload, plan.preemption.placement, decisions);
  reconciler_.reconcile(workload, now, decisions);
  if (!plan.charges.empty()) record_fair_share(workload, plan.charges, now);
}

void WorkloadStarter::record_fair_share(const WorkloadInfo& workload, const Charges& charges,
                                        Time now) {
  const QuotaForest& quotas = context_.quota_tracker.quotas();
  queue_.on_usage_changed(quotas.cell(charges[0].cell).queue);
  const std::string& account = workload.quota_usage->account;
  if (account.empty()) return;
  for (const auto& [cell, amount] : charges) {
    context_.quota_tracker.decayed_usage().add_entry_penalty(account, quotas.resource_of(cell),
                                                             quotas.whole(cell, amount), now);
  }
}

void WorkloadStarter::mark_inadmissible(WorkloadInfo& workload, PlanResult& result, Time now) {
  // Inter-pod terms go by labels, which the rest of the equivalence class need not share.
  if (!result.pod_counts.empty() && workload.is_queued_as_new() &&
      !workload.queue_handle->equivalence_class().has_reservation) {
    const QueueId queue = workload.queue_handle->sub_queue->queue;
    workload.leave_queue();
    workload.queue_handle =
        queue_.add(workload.id, workload.spec, ClassQueue::EntryKind::Unique, queue);
  }
  // Anything that is freed may let a partial gang preempt, or move whole.
  if (workload.is_partial_gang()) {
    recovery_.on_repair_failed(workload.id);
    result.lacks_only_capacity = false;
  }
  queue_.mark_inadmissible(*workload.queue_handle, result);
  requeuer_.on_refusal(result);
  // Planning reservations after every refusal in a throttled queue would delay the other queues.
  const bool is_throttled = workload.queue_handle->sub_queue->is_throttled;
  reservations_.on_refusal(workload, is_throttled ? now + std::chrono::seconds(1) : Time::min());
}

void WorkloadStarter::defragment(Time now, Decisions& decisions) {
  const Time soon = now + context_.settings.reservations.after.value_or(Duration{});
  for (const Reservation& reservation : reservations_.all()) {
    const bool is_far =
        reservation.kind == Reservation::Kind::OpenEnded || reservation.start > soon;
    WorkloadInfo& workload = *workloads_.find(reservation.id);
    if (!is_far || !workload.spec.preempts) continue;
    PlanResult result =
        AdmissionPlanner(context_, workload, {now, reservations_.all(), workload.id})
            .plan_with_moves();
    reservations_.spend(result.steps, now);
    if (!result.plan) continue;
    std::vector<Reservation> moves = std::move(result.plan->moves);
    start(workload, *result.plan, now, decisions);
    for (Reservation& move : moves) reservations_.add_move(std::move(move));
    return;
  }
}

}  // namespace muster::engine
