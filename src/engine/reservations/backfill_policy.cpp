#include "engine/reservations/backfill_policy.h"

#include <algorithm>

#include "engine/preemption/preemption_rules.h"
#include "model/settings.h"

namespace muster::engine {
namespace {

// A guest is not started if it would be evicted sooner than this.
constexpr Duration kShortestStay = std::chrono::minutes(1);
// A small workload passes a reservation if it had waited this many times
// `ReservationSettings::after` when the reservation was made, and is this many times smaller.
constexpr int kWaitsForATurn = 2;
constexpr int kTimesSmaller = 8;

}  // namespace

ProtectedReservations BackfillPolicy::protected_reservations(BackfillMode mode) const {
  const Timing& timing = workload_.timing;
  ProtectedReservations reservations = overlapping(window_, timing.latest_end(window_.start));
  const auto is_passed = [&](const Reservation* other) {
    if (mode == BackfillMode::AvoidAll || other->kind == Reservation::Kind::Move) return false;
    return (mode == BackfillMode::Guest && may_be_guest_of(*other)) || outranks(*other) ||
           has_its_turn_before(*other) || could_be_reclaimed_by(*other);
  };
  reservations.erase(std::ranges::remove_if(reservations, is_passed).begin(), reservations.end());
  return reservations;
}

bool BackfillPolicy::backfills(const Placement& placement) const {
  const Time end = workload_.timing.latest_end(window_.start);
  const QuotaForest& quotas = context_.quota_tracker.quotas();
  return std::ranges::any_of(window_.ahead, [&](const Reservation& other) {
    const bool shares_quota =
        !charges_.empty() && quotas.root_of(charges_) == quotas.root_of(other.charges);
    return end <= other.start && (shares_quota || touches(other, placement)) && !outranks(other);
  });
}

QueueId BackfillPolicy::queue_of(const Charges& charges) const {
  return charges.empty() ? kNone : context_.quota_tracker.quotas().cell(charges[0].cell).queue;
}

bool BackfillPolicy::may_be_guest_of(const Reservation& reservation) const {
  const Timing& timing = workload_.timing;
  const bool leaves_time = reservation.kind == Reservation::Kind::OpenEnded ||
                           window_.start + kShortestStay + timing.grace_period <= reservation.start;
  return timing.backfills && leaves_time && workload_.evictable &&
         context_.workloads.find(reservation.id)->spec.preempts;
}

// If nothing can backfill, a series of reservations would keep small workloads waiting until no
// large one is left. The workloads that had waited long when a reservation was made are a fixed
// set, so letting them pass cannot starve it.
bool BackfillPolicy::has_its_turn_before(const Reservation& reservation) const {
  const std::optional<Duration>& after = context_.settings.reservations.after;
  if (!after || !reservation.is_for_waiting() || reservation.is_firm ||
      workload_.created + *after * kWaitsForATurn > reservation.made ||
      queue_of(charges_) != queue_of(reservation.charges))
    return false;
  const Workload& holder = context_.workloads.find(reservation.id)->spec;
  const bool is_older = workload_.created < holder.created;
  return workload_.priority == holder.priority && holder.timing.due > window_.start &&
         size_of(workload_).weight * (is_older ? kTimesSmaller / 2 : kTimesSmaller) <=
             reservation.weight;
}

// Whether the holder would borrow if it started now, after the earlier reservations of its queue.
bool BackfillPolicy::must_borrow_now(const Reservation& reservation) const {
  const QueueId queue = queue_of(reservation.charges);
  Charges claimed = reservation.charges;
  for (const Reservation& other : window_.ahead) {
    if (&other == &reservation) break;
    if (queue_of(other.charges) == queue) add_to(claimed, other.charges);
  }
  return context_.quota_tracker.quotas().ownership(claimed, queue) == QuotaOwnership::Borrowed;
}

// A workload within its own quota cannot deprive another queue: whatever that queue lacks of its
// own quota is held by borrowers.
ProtectedReservations BackfillPolicy::with_protected_quota(
    ProtectedReservations reservations) const {
  const QueueId mine = queue_of(charges_);
  if (mine == kNone ||
      context_.quota_tracker.quotas().ownership(charges_, mine) != QuotaOwnership::Own)
    return reservations;
  const auto is_others = [&](const Reservation* one) { return queue_of(one->charges) != mine; };
  reservations.erase(std::ranges::remove_if(reservations, is_others).begin(), reservations.end());
  return reservations;
}

// Quota that its owner can reclaim at any moment need not stay idle while the owner waits for its
// own workloads to end. Once the owner lacks only nodes, a borrower would be evicted as soon as it
// started.
bool BackfillPolicy::could_be_reclaimed_by(const Reservation& reservation) const {
  const QuotaForest& quotas = context_.quota_tracker.quotas();
  const QueueId mine = queue_of(charges_);
  const QueueId theirs = queue_of(reservation.charges);
  const Duration protection =
      std::max(context_.settings.minimum_run_time, workload_.timing.protection);
  if (mine == kNone || theirs == kNone || mine == theirs || !reservation.is_for_waiting() ||
      window_.start + protection > std::max(window_.start, reservation.start) ||
      context_.brake.pauses().evictions ||
      !policy_allows(quotas, {context_.workloads.find(reservation.id)->spec, theirs},
                     {workload_, mine}))
    return false;
  const bool will_own = reservation.kind == Reservation::Kind::Timed
                            ? !reservation.borrows
                            : quotas.is_within_nominal(*quotas.main_charge(reservation.charges));
  return will_own && must_borrow_now(reservation) &&
         quotas.ownership(charges_, quotas.branch_below_common_ancestor(mine, theirs)) ==
             QuotaOwnership::Borrowed;
}

// Compares as the SchedulingQueue does, but ignores age and the size of both workloads. With its
// size counted, a large gang would never have the smallest share.
bool BackfillPolicy::outranks(const Reservation& reservation) const {
  const Workload& holder = context_.workloads.find(reservation.id)->spec;
  const QuotaForest& quotas = context_.quota_tracker.quotas();
  const QueueId mine = queue_of(charges_);
  const QueueId theirs = queue_of(reservation.charges);
  const bool was_first = workload_.keeps_place && workload_.created < holder.created;
  if (mine == kNone || holder.timing.due <= window_.start)
    return std::pair(workload_.pod_priority, was_first) > std::pair(holder.pod_priority, false);
  const bool borrows = quotas.ownership(charges_, mine) == QuotaOwnership::Borrowed;
  if (theirs == kNone) {
    const bool is_within_quota =
        !borrows && quotas.is_within_nominal(*quotas.main_charge(charges_));
    return workload_.pod_priority > holder.pod_priority ||
           (is_within_quota && workload_.pod_priority == holder.pod_priority);
  }
  std::pair<double, double> used;
  if (mine != theirs) {
    // A holder that waits for workloads of its own queue has no claim yet on another queue's quota.
    if (!borrows && must_borrow_now(reservation)) return true;
    if (borrows != reservation.borrows) return !borrows;
    if (borrows && quotas.root(mine) == quotas.root(theirs)) {
      const std::pair branches(quotas.branch_below_common_ancestor(mine, theirs),
                               quotas.branch_below_common_ancestor(theirs, mine));
      const std::pair ownerships(quotas.ownership(charges_, branches.first),
                                 quotas.ownership(reservation.charges, branches.second));
      if (ownerships.first != ownerships.second) return ownerships.first < ownerships.second;
      if (quotas.is_fair(mine))
        used = {quotas.share(branches.first), quotas.share(branches.second)};
    }
  } else if (quotas.queue(mine).by_past_usage && holder.queue_binding) {
    const DecayedUsage& decayed_usage = context_.quota_tracker.decayed_usage();
    used = {decayed_usage.score(workload_.queue_binding->account, window_.start),
            decayed_usage.score(holder.queue_binding->account, window_.start)};
  }
  if (used.first != used.second) return used.first < used.second;
  return std::pair(workload_.priority, was_first) > std::pair(holder.priority, false);
}

}  // namespace muster::engine
