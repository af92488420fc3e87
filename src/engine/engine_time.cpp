// How the engine keeps time: when work will end, and what it does about the reservations.
#include <algorithm>

#include "engine/engine.h"
#include "engine/parts.h"

namespace muster::engine {

void Engine::set_run_times(const std::string& likeness, std::vector<Duration> latest) {
  for (const WorkloadId id : parts_->run_times.learn(likeness, std::move(latest)))
    schedule_review(id);
}

void Engine::note_departures(Time now) {
  for (const PodId pod : std::exchange(departing_, {})) {
    const Works::Pod& record = parts_->works.pods.at(pod);
    ledger_.set_end(record.slot, now + record.grace_period);
    parts_->timeline.stir();
  }
}

Time Engine::first_start(const Work& work) const {
  Time first = kNever;
  work.spec.root.for_each_member([&](const Member& member) {
    if (const auto pod = parts_->works.pods.find(member.pod); pod != parts_->works.pods.end())
      first = std::min(first, pod->second.since);
  });
  return first;
}

// After a restart, the pods tell when and how work with no queue started.
void Engine::settle_start(Work& work, const Progress& progress, Time now) {
  const bool runs =
      work.admission || (!work.spec.enrolment && progress.started + progress.planned > 0);
  const bool begins = runs && work.since == kNever;
  if (runs != (work.since != kNever) && !work.spec.timing.likeness.empty()) {
    runs ? parts_->run_times.follow(work.spec.timing.likeness, work.id)
         : parts_->run_times.unfollow(work.spec.timing.likeness, work.id);
  }
  if (!runs && !work.promise) work.start = Start::Immediate;
  work.since = runs ? std::min(work.since, now) : kNever;
  if (begins && progress.started > 0) {
    work.since = std::min(work.since, first_start(work));
    work.spec.root.for_each_member([&](const Member& member) {
      const auto pod = parts_->works.pods.find(member.pod);
      if (pod != parts_->works.pods.end() && pod->second.backfilled) work.start = Start::Backfilled;
    });
  }
  if (work.admission) work.since = work.admission->since;
}

// Backfill that has agreed to it, or that has outrun the limit it was let in on, is a *guest*: it
// goes when a reservation needs its room.
void Engine::settle_end(Work& work, Time now) {
  const Timing& timing = work.spec.timing;
  const Time start = std::min(work.since, now);
  const bool was_backfilled = work.start == Start::Backfilled;
  const Time overstays = was_backfilled && timing.limit ? start + *timing.limit : kNever;
  Time end = kNever;
  if (work.eviction) {
    // Pods go a moment after their grace period, which may be none.
    const Time gone = work.eviction->decided + timing.grace_period;
    if (gone + kPatience > now) end = gone > now ? gone : gone + kPatience;
  } else if (was_backfilled && !work.promise && work.spec.evictable &&
             (timing.backfills || overstays <= now)) {
    end = kAtWill;
  } else if (work.since != kNever || work.promise) {
    end = parts_->run_times.end_of(timing, start, now);
  }
  if (end == kNever && work.ends == kNever) return;

  const Time before = std::exchange(work.ends, end);
  if (before != end && start < now) parts_->timeline.stir();
  parts_->works.for_each_slot(work, [&](SlotId slot) {
    if (ledger_.slot(slot).state != Slot::State::Terminating) ledger_.set_end(slot, end);
  });
  const bool may_become_guest = !work.eviction && work.spec.evictable;
  overruns_.set(work.id,
                end == kAtWill ? kNever : std::min(end, may_become_guest ? overstays : kNever));
  if (end == kAtWill) {
    parts_->works.guests.insert(work.id);
  } else if (before == kAtWill) {
    parts_->works.guests.erase(work.id);
  }
}

void Engine::forget_times(Work& work) {
  if (work.since != kNever) parts_->run_times.unfollow(work.spec.timing.likeness, work.id);
  parts_->works.guests.erase(work.id);
  overruns_.erase(work.id);
  parts_->timeline.forget(work.id);
  cancel_reservation(work.id);
}

void Engine::cancel_reservation(WorkloadId id) {
  wants_offer_ |= parts_->timeline.cancel(id) && holds_back_;
}

void Engine::replan(Time now, Decisions& decisions) {
  const Timeline::Changes changes = parts_->timeline.replan(now);
  wants_offer_ |= changes.eased && holds_back_;
  // A workload with a reservation has a line of its own.
  for (const auto* ids : {&changes.made, &changes.lapsed, &changes.dropped}) {
    for (const WorkloadId id : *ids) schedule_review(id);
  }
  std::ranges::copy(changes.made, std::back_inserter(decisions.reserved));
  std::ranges::copy(changes.lapsed, std::back_inserter(decisions.lapsed));
  for (const auto& [guest, holder] : changes.displaced) {
    try_to_evict(*parts_->works.find(guest),
                 {Eviction::Cause::Backfill, parts_->works.find(holder)->spec.name}, now,
                 decisions);
  }
  review_changed(now, decisions);
  if (settings_.reserving.defragments) defragment(now, decisions);
}

// One gang at a time, and none that is about to start anyway.
void Engine::defragment(Time now, Decisions& decisions) {
  for (const Reservation& reservation : parts_->timeline.reservations()) {
    const bool is_far = reservation.kind == Reservation::Kind::OpenEnded ||
                        reservation.start > now + settings_.reserving.after.value_or(Duration{});
    Work& work = *parts_->works.find(reservation.id);
    if (!is_far || !work.spec.preempts) continue;
    Verdict verdict =
        Judge(parts_->scene, work, {now, parts_->timeline.reservations(), work.id}).weigh_moves();
    parts_->timeline.spend(verdict.steps, now);
    if (!verdict.plan) continue;
    std::vector<Reservation> moves = std::move(verdict.plan->moves);
    start(work, *verdict.plan, now, decisions);
    for (Reservation& move : moves) parts_->timeline.add_move(std::move(move));
    return;
  }
}

std::optional<Estimate> Engine::estimate(WorkloadId id, Time now) {
  using enum Estimate::Basis;
  const Work* work = parts_->works.find(id);
  if (!work || !work->waiting) return std::nullopt;
  if (work->promise) return Estimate{Clearing, std::max(now, work->promise->expected)};
  if (const Prospect* known = prospect(id); known && known->kind == Prospect::Kind::Booting)
    return Estimate{Booting, std::max(now, known->start)};
  if (const Prospect* known = prospect(id); known && known->kind == Prospect::Kind::Requested)
    return Estimate{Requested};
  if (const Reservation* reservation = parts_->timeline.find(id)) return estimate_of(*reservation);
  if (!work->place || !work->place->place.ticket.fresh) return Estimate{NotReady};
  if (forecast_is_old_ && forecast_allowance_.from(now) <= now) {
    parts_->forecast = forecast(parts_->scene, parts_->lobby, parts_->timeline.reservations(), now);
    forecast_allowance_.spend(parts_->forecast.steps, now);
    forecast_is_old_ = false;
  }
  const auto known = parts_->forecast.estimates.find(id);
  return known == parts_->forecast.estimates.end() ? std::nullopt : std::optional(known->second);
}

}  // namespace muster::engine
