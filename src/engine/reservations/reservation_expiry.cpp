#include "engine/reservations/reservation_expiry.h"

#include <algorithm>

#include "model/backoff.h"
#include "model/settings.h"

namespace muster::engine {
namespace {

constexpr int kMaxTimeoutsDraining = 24;
constexpr int kMaxTimeoutsPaused = 4;
// Each expiry quadruples the timeout of the workload's next reservation, up to this many times, so
// that it eventually outlasts long-running work.
constexpr int kMaxExpiriesCounted = 3;
// Run times vary widely, so a blocking workload is expected to end until it has run for many times
// its estimate, and well past the longest known run.
constexpr int kTimesItsEstimate = 12;
constexpr int kTimesTheLongestRun = 2;

}  // namespace

void ReservationExpiry::record_progress(Reservation& reservation, Time now) const {
  const bool is_waiting = reservation.start <= now;
  const auto shortage = is_waiting ? shortage_of(reservation) : Reservation{}.min_shortage;
  if (is_waiting && shortage >= reservation.min_shortage) return;
  reservation.min_shortage = shortage;
  reservation.progressed_at = is_waiting ? now : reservation.start;
}

Time ReservationExpiry::expires_at(const Reservation& reservation) const {
  // A moved workload should return as soon as its pods have gone, so its timeout is short.
  if (reservation.kind == Reservation::Kind::Move) {
    return reservation.progressed_at + context_.settings.gang_timeout +
           context_.workloads.find(reservation.id)->spec.timing.grace_period;
  }
  return std::max(reservation.progressed_at + timeout_for(reservation.id),
                  reservation.drains_until);
}

Duration ReservationExpiry::timeout_for(WorkloadId id) const {
  const auto record = records_.find(id);
  const int expiries =
      record == records_.end() ? 0 : std::min(record->second.expiries, kMaxExpiriesCounted);
  return context_.settings.reservations.timeout * (1 << (2 * expiries));
}

// Two reservations that make no progress expire together. Otherwise they would expire in turn, and
// block the workloads behind them for ever.
bool ReservationExpiry::expires_with_another(const Reservation& reservation, Time now) const {
  const auto record = records_.find(reservation.id);
  return is_cooling_down(now) && record != records_.end() &&
         record->second.expiries >= kMaxExpiriesCounted && reservation.drains_until <= now &&
         reservation.progressed_at + context_.settings.reservations.timeout <= now;
}

bool ReservationExpiry::check_expiry(Reservation& reservation, Time now) {
  if (reservation.kind == Reservation::Kind::ScaleUp || reservation.start > now ||
      (expires_at(reservation) > now && !expires_with_another(reservation, now)) ||
      shortage_of(reservation) < reservation.min_shortage)
    return false;
  if (reservation.kind == Reservation::Kind::Move) return true;
  const std::vector<const Slot*> slots = blocking_slots(reservation);
  const Time latest =
      reservation.progressed_at + timeout_for(reservation.id) * kMaxTimeoutsDraining;
  const Duration longest_run = context_.run_times.longest();
  for (const Slot* slot : slots) {
    reservation.drains_until =
        std::max(reservation.drains_until, std::min(latest, may_end_by(*slot, longest_run)));
  }
  if (reservation.drains_until > now) return false;
  const Duration timeout = context_.settings.reservations.timeout;
  Record& record = records_[reservation.id];
  record.first_made = reservation.made;
  const ExponentialBackoff pause{timeout, timeout * kMaxTimeoutsPaused};
  record.paused_until = now + pause.for_retry(record.expiries++);
  cooling_down_until_ = now + timeout;
  for (const Slot* slot : slots) record.outlasting.insert(slot->pod);
  return true;
}

std::optional<Time> ReservationExpiry::paused_until(WorkloadId id) const {
  const auto record = records_.find(id);
  return record == records_.end() ? std::nullopt : std::optional(record->second.paused_until);
}

Time ReservationExpiry::first_made(WorkloadId id) const {
  const auto record = records_.find(id);
  return record == records_.end() ? kNever : record->second.first_made;
}

bool ReservationExpiry::on_pod_gone(PodId pod) {
  bool was_outlasting = false;
  for (auto& [id, record] : records_) {
    if (record.outlasting.erase(pod) == 0) continue;
    record.paused_until = cooling_down_until_ = {};
    was_outlasting = true;
  }
  return was_outlasting;
}

const PodIdSet& ReservationExpiry::outlasting(WorkloadId id) const {
  static const PodIdSet none;
  const auto record = records_.find(id);
  return record == records_.end() ? none : record->second.outlasting;
}

// The quota that the reservation lacks, and the pods on its nodes. Guests do not count, or their
// coming and going would look like progress.
std::pair<Amount, int64_t> ReservationExpiry::shortage_of(const Reservation& reservation) const {
  std::pair<Amount, int64_t> shortage;
  const QuotaForest& quotas = context_.quota_tracker.quotas();
  for (const auto& [cell, amount] : reservation.charges) {
    shortage.first += std::max<Amount>(0, amount - quotas.available(cell, UsageView::Current));
  }
  for (const ReservedSlot& reserved : reservation.slots) {
    shortage.second += std::ranges::count_if(
        context_.ledger.slots_on(reserved.node),
        [&](SlotId slot) { return context_.ledger.slot(slot).ends != kEndsOnDemand; });
  }
  return shortage;
}

// The pods that have been on the reservation's nodes since its last progress, or in its quota tree
// if it has no nodes.
std::vector<const Slot*> ReservationExpiry::blocking_slots(const Reservation& reservation) const {
  const QuotaForest& quotas = context_.quota_tracker.quotas();
  std::vector<const Slot*> slots;
  for (const Slot& slot : context_.ledger.slots()) {
    if (slot.node == kNone || slot.pod == PodId::None || slot.permanent) continue;
    const WorkloadInfo* workload = context_.workloads.find(context_.workloads.owner_of(slot));
    if (workload && workload->started_at > reservation.progressed_at) continue;
    const bool shares_tree =
        workload && workload->quota_usage &&
        quotas.root_of(workload->quota_usage->charges) == quotas.root_of(reservation.charges);
    if (reservation.slots.empty() ? shares_tree : reservation.has_node(slot.node))
      slots.push_back(&slot);
  }
  return slots;
}

// The latest plausible end of the slot's pod, or a time long past if nothing says that it ends.
Time ReservationExpiry::may_end_by(const Slot& slot, Duration longest_run) const {
  const WorkloadInfo* workload = context_.workloads.find(context_.workloads.owner_of(slot));
  if (!workload || workload->started_at == kNever || context_.workloads.is_service(slot.pod))
    return {};
  const Time end =
      context_.run_times.end_of(workload->spec.timing, workload->started_at, workload->started_at);
  const Duration estimate = end == kNever ? Duration::zero() : end - workload->started_at;
  return workload->started_at +
         std::max(estimate * kTimesItsEstimate, longest_run * kTimesTheLongestRun);
}

}  // namespace muster::engine
