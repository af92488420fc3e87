// How the engine keeps time: when work will end, and what it does about the reservations.
#include <algorithm>

#include "engine/engine.h"
#include "engine/parts.h"

namespace muster::engine {

void Engine::set_run_times(const std::string& likeness, std::vector<Duration> latest) {
  for (const WorkloadId id : parts_->run_times.record(likeness, std::move(latest)))
    schedule_review(id);
}

void Engine::note_departures(Time now) {
  for (const PodId pod : std::exchange(departing_, {})) {
    const WorkloadStore::PodInfo& record = parts_->workloads.pods.at(pod);
    ledger_.set_end(record.slot, now + record.grace_period);
    parts_->reservations.mark_dirty();
  }
}

Time Engine::first_start(const WorkloadInfo& workload) const {
  Time first = kNever;
  workload.spec.root.for_each_member([&](const Member& member) {
    if (const auto pod = parts_->workloads.pods.find(member.pod);
        pod != parts_->workloads.pods.end())
      first = std::min(first, pod->second.since);
  });
  return first;
}

// After a restart, the pods tell when and how work with no queue started.
void Engine::settle_start(WorkloadInfo& workload, const Progress& progress, Time now) {
  const bool runs = workload.admission ||
                    (!workload.spec.queue_binding && progress.started + progress.planned > 0);
  const bool begins = runs && workload.started_at == kNever;
  if (runs != (workload.started_at != kNever) && !workload.spec.timing.runtime_key.empty()) {
    runs ? parts_->run_times.watch(workload.spec.timing.runtime_key, workload.id)
         : parts_->run_times.unwatch(workload.spec.timing.runtime_key, workload.id);
  }
  if (!runs && !workload.preemption) workload.start_kind = StartKind::Immediate;
  workload.started_at = runs ? std::min(workload.started_at, now) : kNever;
  if (begins && progress.started > 0) {
    workload.started_at = std::min(workload.started_at, first_start(workload));
    workload.spec.root.for_each_member([&](const Member& member) {
      const auto pod = parts_->workloads.pods.find(member.pod);
      if (pod != parts_->workloads.pods.end() && pod->second.backfilled)
        workload.start_kind = StartKind::Backfilled;
    });
  }
  if (workload.admission) workload.started_at = workload.admission->since;
}

// Backfill that has agreed to it, or that has outrun the limit it was let in on, is a *guest*: it
// goes when a reservation needs its room.
void Engine::settle_end(WorkloadInfo& workload, Time now) {
  const Timing& timing = workload.spec.timing;
  const Time start = std::min(workload.started_at, now);
  const bool was_backfilled = workload.start_kind == StartKind::Backfilled;
  const Time overstays = was_backfilled && timing.limit ? start + *timing.limit : kNever;
  Time end = kNever;
  if (workload.eviction) {
    // Pods go a moment after their grace period, which may be none.
    const Time gone = workload.eviction->decided + timing.grace_period;
    if (gone + kStuckPodTimeout > now) end = gone > now ? gone : gone + kStuckPodTimeout;
  } else if (was_backfilled && !workload.preemption && workload.spec.evictable &&
             (timing.backfills || overstays <= now)) {
    end = kEndsOnDemand;
  } else if (workload.started_at != kNever || workload.preemption) {
    end = parts_->run_times.end_of(timing, start, now);
  }
  if (end == kNever && workload.expected_end == kNever) return;

  const Time before = std::exchange(workload.expected_end, end);
  if (before != end && start < now) parts_->reservations.mark_dirty();
  parts_->workloads.for_each_slot(workload, [&](SlotId slot) {
    if (ledger_.slot(slot).state != Slot::State::Terminating) ledger_.set_end(slot, end);
  });
  const bool may_become_guest = !workload.eviction && workload.spec.evictable;
  overruns_.set(workload.id, end == kEndsOnDemand
                                 ? kNever
                                 : std::min(end, may_become_guest ? overstays : kNever));
  if (end == kEndsOnDemand) {
    parts_->workloads.guests.insert(workload.id);
  } else if (before == kEndsOnDemand) {
    parts_->workloads.guests.erase(workload.id);
  }
}

void Engine::forget_times(WorkloadInfo& workload) {
  if (workload.started_at != kNever)
    parts_->run_times.unwatch(workload.spec.timing.runtime_key, workload.id);
  parts_->workloads.guests.erase(workload.id);
  overruns_.erase(workload.id);
  parts_->reservations.forget(workload.id);
  cancel_reservation(workload.id);
}

void Engine::cancel_reservation(WorkloadId id) {
  wants_offer_ |= parts_->reservations.cancel(id) && holds_back_;
}

void Engine::replan(Time now, Decisions& decisions) {
  const Reservations::Changes changes = parts_->reservations.replan(now);
  wants_offer_ |= changes.freed_capacity && holds_back_;
  // A workload with a reservation has a line of its own.
  for (const auto* ids : {&changes.made, &changes.expired, &changes.dropped}) {
    for (const WorkloadId id : *ids) schedule_review(id);
  }
  std::ranges::copy(changes.made, std::back_inserter(decisions.reserved));
  std::ranges::copy(changes.expired, std::back_inserter(decisions.lapsed));
  for (const auto& [guest, holder] : changes.displaced) {
    try_to_evict(*parts_->workloads.find(guest),
                 {Eviction::Cause::Backfill, parts_->workloads.find(holder)->spec.name}, now,
                 decisions);
  }
  review_changed(now, decisions);
  if (settings_.reservations.defragments) defragment(now, decisions);
}

// One gang at a time, and none that is about to start anyway.
void Engine::defragment(Time now, Decisions& decisions) {
  for (const Reservation& reservation : parts_->reservations.all()) {
    const bool is_far = reservation.kind == Reservation::Kind::OpenEnded ||
                        reservation.start > now + settings_.reservations.after.value_or(Duration{});
    WorkloadInfo& workload = *parts_->workloads.find(reservation.id);
    if (!is_far || !workload.spec.preempts) continue;
    PlanResult result = AdmissionPlanner(parts_->scheduling_context, workload,
                                         {now, parts_->reservations.all(), workload.id})
                            .plan_with_moves();
    parts_->reservations.spend(result.steps, now);
    if (!result.plan) continue;
    std::vector<Reservation> moves = std::move(result.plan->moves);
    start(workload, *result.plan, now, decisions);
    for (Reservation& move : moves) parts_->reservations.add_move(std::move(move));
    return;
  }
}

std::optional<StartEstimate> Engine::estimate(WorkloadId id, Time now) {
  using enum StartEstimate::Basis;
  const WorkloadInfo* workload = parts_->workloads.find(id);
  if (!workload || !workload->is_waiting) return std::nullopt;
  if (workload->preemption)
    return StartEstimate{Preempting, std::max(now, workload->preemption->expected_start)};
  if (const ScaleUpStatus* known = scale_up_status(id);
      known && known->kind == ScaleUpStatus::Kind::Booting)
    return StartEstimate{Booting, std::max(now, known->start)};
  if (const ScaleUpStatus* known = scale_up_status(id);
      known && known->kind == ScaleUpStatus::Kind::Requested)
    return StartEstimate{Requested};
  if (const Reservation* reservation = parts_->reservations.find(id))
    return estimate_of(*reservation);
  if (!workload->queue_handle || !workload->queue_handle->position.entry.is_new)
    return StartEstimate{NotReady};
  if (forecast_is_old_ && forecast_allowance_.next_available(now) <= now) {
    parts_->forecast = forecast(parts_->scheduling_context, parts_->scheduling_queue,
                                parts_->reservations.all(), now);
    forecast_allowance_.spend(parts_->forecast.steps, now);
    forecast_is_old_ = false;
  }
  const auto known = parts_->forecast.estimates.find(id);
  return known == parts_->forecast.estimates.end() ? std::nullopt : std::optional(known->second);
}

}  // namespace muster::engine
