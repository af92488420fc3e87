#include "engine/timeline/lapses.h"

#include <algorithm>

namespace muster::engine {
namespace {

constexpr int kMostPatiencesDraining = 24;
constexpr int kMostTimeoutsPaused = 4;
// Each lapse makes the next reservation four times as patient, so that long work is outwaited.
constexpr int kMostLapsesCounted = 3;
// Run times vary widely, so work is given up on only at many times its estimate, and well past the
// longest run that is known.
constexpr int kTimesItsEstimate = 12;
constexpr int kTimesTheLongestRun = 2;

}  // namespace

void Lapses::note_gains(Reservation& reservation, Time now) const {
  const bool is_waiting = reservation.start <= now;
  const auto lack = is_waiting ? lack_of(reservation) : Reservation{}.least_lack;
  if (is_waiting && lack >= reservation.least_lack) return;
  reservation.least_lack = lack;
  reservation.gained_at = is_waiting ? now : reservation.start;
}

Time Lapses::lapses_at(const Reservation& reservation) const {
  // Moved work comes back as soon as its pods have gone, or something is wrong.
  if (reservation.kind == Reservation::Kind::Move) {
    return reservation.gained_at + scene_.settings.gang_timeout +
           scene_.works.find(reservation.id)->spec.timing.grace_period;
  }
  return std::max(reservation.gained_at + patience(reservation.id), reservation.drains_until);
}

Duration Lapses::patience(WorkloadId id) const {
  const auto record = records_.find(id);
  const int lapses =
      record == records_.end() ? 0 : std::min(record->second.lapses, kMostLapsesCounted);
  return scene_.settings.reserving.timeout * (1 << (2 * lapses));
}

// Two that gain nothing would otherwise lapse in turn, and keep the work behind them out for ever.
bool Lapses::lapses_with_another(const Reservation& reservation, Time now) const {
  const auto record = records_.find(reservation.id);
  return is_resting(now) && record != records_.end() &&
         record->second.lapses >= kMostLapsesCounted && reservation.drains_until <= now &&
         reservation.gained_at + scene_.settings.reserving.timeout <= now;
}

bool Lapses::review(Reservation& reservation, Time now) {
  if (reservation.kind == Reservation::Kind::Purchase || reservation.start > now ||
      (lapses_at(reservation) > now && !lapses_with_another(reservation, now)) ||
      lack_of(reservation) < reservation.least_lack)
    return false;
  if (reservation.kind == Reservation::Kind::Move) return true;
  const std::vector<const Slot*> slots = in_the_way(reservation);
  const Time latest = reservation.gained_at + patience(reservation.id) * kMostPatiencesDraining;
  const Duration longest_run = scene_.run_times.longest();
  for (const Slot* slot : slots) {
    reservation.drains_until =
        std::max(reservation.drains_until, std::min(latest, may_end_by(*slot, longest_run)));
  }
  if (reservation.drains_until > now) return false;
  const Duration timeout = scene_.settings.reserving.timeout;
  Record& record = records_[reservation.id];
  record.first_made = reservation.made;
  record.paused_until =
      now + timeout * std::min(1 << std::min(record.lapses++, 8), kMostTimeoutsPaused);
  resting_until_ = now + timeout;
  for (const Slot* slot : slots) record.outlasting.insert(slot->pod);
  return true;
}

std::optional<Time> Lapses::paused_until(WorkloadId id) const {
  const auto record = records_.find(id);
  return record == records_.end() ? std::nullopt : std::optional(record->second.paused_until);
}

Time Lapses::first_made(WorkloadId id) const {
  const auto record = records_.find(id);
  return record == records_.end() ? kNever : record->second.first_made;
}

bool Lapses::note_departure(PodId pod) {
  bool was_outlasting = false;
  for (auto& [id, record] : records_) {
    if (record.outlasting.erase(pod) == 0) continue;
    record.paused_until = resting_until_ = {};
    was_outlasting = true;
  }
  return was_outlasting;
}

const PodSet& Lapses::outlasting(WorkloadId id) const {
  static const PodSet none;
  const auto record = records_.find(id);
  return record == records_.end() ? none : record->second.outlasting;
}

// Guests do not count, or their coming and going would keep a reservation alive.
std::pair<Amount, int64_t> Lapses::lack_of(const Reservation& reservation) const {
  std::pair<Amount, int64_t> lack;
  const QuotaForest& quotas = scene_.treasury.quotas();
  for (const auto& [cell, amount] : reservation.charges) {
    lack.first += std::max<Amount>(0, amount - quotas.available(cell, Tense::Present));
  }
  for (const Berth& berth : reservation.berths) {
    lack.second += std::ranges::count_if(scene_.ledger.slots_on(berth.node), [&](SlotId slot) {
      return scene_.ledger.slot(slot).ends != kAtWill;
    });
  }
  return lack;
}

// The pods that have been on its nodes since its last gain; or in its tree, if it has no nodes.
std::vector<const Slot*> Lapses::in_the_way(const Reservation& reservation) const {
  const QuotaForest& quotas = scene_.treasury.quotas();
  std::vector<const Slot*> slots;
  for (const Slot& slot : scene_.ledger.slots()) {
    if (slot.node == kNone || slot.pod == PodId::None || slot.permanent) continue;
    const Work* work = scene_.works.find(scene_.works.owner_of(slot));
    if (work && work->since > reservation.gained_at) continue;
    const bool shares_tree =
        work && work->holding &&
        quotas.root_of(work->holding->charges) == quotas.root_of(reservation.charges);
    if (reservation.berths.empty() ? shares_tree : reservation.has_node(slot.node))
      slots.push_back(&slot);
  }
  return slots;
}

// Long past, if nothing says that it ends.
Time Lapses::may_end_by(const Slot& slot, Duration longest_run) const {
  const Work* work = scene_.works.find(scene_.works.owner_of(slot));
  if (!work || work->since == kNever || scene_.works.is_service(slot.pod)) return {};
  const Time end = scene_.run_times.end_of(work->spec.timing, work->since, work->since);
  const Duration estimate = end == kNever ? Duration::zero() : end - work->since;
  return work->since + std::max(estimate * kTimesItsEstimate, longest_run * kTimesTheLongestRun);
}

}  // namespace muster::engine
