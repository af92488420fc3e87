#include "engine/timeline/courtesy.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "engine/preemption/rights.h"

namespace muster::engine {
namespace {

// A guest does not start only to be evicted at once.
constexpr Duration kShortestStay = std::chrono::minutes(1);
// In times the wait for a reservation.
constexpr int kWaitsForATurn = 2;
constexpr int kTimesSmaller = 8;

bool touches(const Reservation& reservation, const Placement& placement) {
  return std::ranges::any_of(placement.assignments,
                             [&](const Assignment& one) { return reservation.has_node(one.node); });
}

// Whether an exclusive topology of one of the holders is about one of the others, wherever they
// are.
bool may_exclude(const auto& holders, const auto& others) {
  std::set<muster::Selector> asked;
  for (const ProfileRef& holder : holders) {
    for (const PeerTerm& term : holder->shape->peer_terms) {
      const auto is_selected = [&](const ProfileRef& pod) {
        return matches(term.pods.labels, pod->labels);
      };
      if (term.is_exclusive() && asked.insert(term.pods.labels).second &&
          std::ranges::any_of(others, is_selected))
        return true;
    }
  }
  return false;
}

bool may_be_rivals(const Reservation& reservation, const Placement& placement) {
  const auto reserved = reservation.berths | std::views::transform(&Berth::profile);
  const auto placed = placement.assignments | std::views::transform(&Assignment::member) |
                      std::views::transform(&Member::profile);
  return may_exclude(reserved, placed) || may_exclude(placed, reserved);
}

}  // namespace

Heeded Courtesy::heeded(Stance stance) const {
  const Timing& timing = workload_.timing;
  Heeded heeded = overlapping(outlook_, timing.latest_end(outlook_.start));
  const auto is_passed = [&](const Reservation* other) {
    if (stance == Stance::Polite || other->kind == Reservation::Kind::Move) return false;
    return (stance == Stance::Guest && may_be_guest_of(*other)) || outranks(*other) ||
           has_its_turn_before(*other) || could_be_reclaimed_by(*other);
  };
  heeded.erase(std::ranges::remove_if(heeded, is_passed).begin(), heeded.end());
  return heeded;
}

bool Courtesy::backfills(const Placement& placement) const {
  const Time end = workload_.timing.latest_end(outlook_.start);
  const QuotaForest& quotas = scene_.treasury.quotas();
  return std::ranges::any_of(outlook_.ahead, [&](const Reservation& other) {
    const bool shares_quota =
        !charges_.empty() && quotas.root_of(charges_) == quotas.root_of(other.charges);
    return end <= other.start && (shares_quota || touches(other, placement)) && !outranks(other);
  });
}

QueueId Courtesy::queue_of(const Charges& charges) const {
  return charges.empty() ? kNone : scene_.treasury.quotas().cell(charges[0].cell).queue;
}

bool Courtesy::may_be_guest_of(const Reservation& reservation) const {
  const Timing& timing = workload_.timing;
  const bool leaves_time =
      reservation.kind == Reservation::Kind::OpenEnded ||
      outlook_.start + kShortestStay + timing.grace_period <= reservation.start;
  return timing.backfills && leaves_time && workload_.evictable &&
         scene_.works.find(reservation.id)->spec.preempts;
}

// Where nothing can backfill, one reservation after another would keep small work waiting until no
// large work is left. What had waited long when a reservation was made is a fixed amount, and so
// cannot starve it.
bool Courtesy::has_its_turn_before(const Reservation& reservation) const {
  const std::optional<Duration>& after = scene_.settings.reserving.after;
  if (!after || !reservation.is_planned_by_timeline() || reservation.is_firm ||
      workload_.created + *after * kWaitsForATurn > reservation.made ||
      queue_of(charges_) != queue_of(reservation.charges))
    return false;
  const Workload& holder = scene_.works.find(reservation.id)->spec;
  const bool is_older = workload_.created < holder.created;
  return workload_.priority == holder.priority && holder.timing.due > outlook_.start &&
         size_of(workload_).weight * (is_older ? kTimesSmaller / 2 : kTimesSmaller) <=
             reservation.weight;
}

// Its queue's earlier reservations go first.
bool Courtesy::must_borrow_now(const Reservation& reservation) const {
  const QueueId queue = queue_of(reservation.charges);
  Charges claimed = reservation.charges;
  for (const Reservation& other : outlook_.ahead) {
    if (&other == &reservation) break;
    if (queue_of(other.charges) == queue) add_to(claimed, other.charges);
  }
  return scene_.treasury.quotas().tenure(claimed, queue) == Tenure::Borrowed;
}

// What another queue lacks of its own quota is held by borrowers.
Heeded Courtesy::owed_quota(Heeded heeded) const {
  const QueueId mine = queue_of(charges_);
  if (mine == kNone || scene_.treasury.quotas().tenure(charges_, mine) != Tenure::Own)
    return heeded;
  const auto is_others = [&](const Reservation* one) { return queue_of(one->charges) != mine; };
  heeded.erase(std::ranges::remove_if(heeded, is_others).begin(), heeded.end());
  return heeded;
}

// Quota that its owner can take back at any moment need not lie idle while the owner waits for its
// own work. Once the owner lacks only nodes, a borrower would be evicted as soon as it had begun.
bool Courtesy::could_be_reclaimed_by(const Reservation& reservation) const {
  const QuotaForest& quotas = scene_.treasury.quotas();
  const QueueId mine = queue_of(charges_);
  const QueueId theirs = queue_of(reservation.charges);
  const Duration protection =
      std::max(scene_.settings.minimum_run_time, workload_.timing.protection);
  if (mine == kNone || theirs == kNone || mine == theirs || !reservation.is_planned_by_timeline() ||
      outlook_.start + protection > std::max(outlook_.start, reservation.start) ||
      scene_.brake.pauses().evictions ||
      !policy_reaches(quotas, {scene_.works.find(reservation.id)->spec, theirs}, {workload_, mine}))
    return false;
  const bool will_own = reservation.kind == Reservation::Kind::Timed
                            ? !reservation.borrows
                            : quotas.is_within_nominal(*quotas.main_charge(reservation.charges));
  return will_own && must_borrow_now(reservation) &&
         quotas.tenure(charges_, quotas.branch_apart(mine, theirs)) == Tenure::Borrowed;
}

// As the lobby orders them, but for age, and but for the size of either: a large gang would
// otherwise never have the smallest share.
bool Courtesy::outranks(const Reservation& reservation) const {
  const Workload& holder = scene_.works.find(reservation.id)->spec;
  const QuotaForest& quotas = scene_.treasury.quotas();
  const QueueId mine = queue_of(charges_);
  const QueueId theirs = queue_of(reservation.charges);
  const bool was_first = workload_.keeps_place && workload_.created < holder.created;
  if (mine == kNone || holder.timing.due <= outlook_.start)
    return std::pair(workload_.pod_priority, was_first) > std::pair(holder.pod_priority, false);
  const bool borrows = quotas.tenure(charges_, mine) == Tenure::Borrowed;
  if (theirs == kNone) {
    const bool is_within_quota =
        !borrows && quotas.is_within_nominal(*quotas.main_charge(charges_));
    return workload_.pod_priority > holder.pod_priority ||
           (is_within_quota && workload_.pod_priority == holder.pod_priority);
  }
  std::pair<double, double> used;
  if (mine != theirs) {
    // A holder that waits for its own queue's work has no claim yet on another's quota.
    if (!borrows && must_borrow_now(reservation)) return true;
    if (borrows != reservation.borrows) return !borrows;
    if (borrows && quotas.root(mine) == quotas.root(theirs)) {
      const std::pair branches(quotas.branch_apart(mine, theirs),
                               quotas.branch_apart(theirs, mine));
      const std::pair tenures(quotas.tenure(charges_, branches.first),
                              quotas.tenure(reservation.charges, branches.second));
      if (tenures.first != tenures.second) return tenures.first < tenures.second;
      if (quotas.is_fair(mine))
        used = {quotas.share(branches.first), quotas.share(branches.second)};
    }
  } else if (quotas.queue(mine).by_past_usage && holder.enrolment) {
    const Accounts& accounts = scene_.treasury.accounts();
    used = {accounts.score(workload_.enrolment->account, outlook_.start),
            accounts.score(holder.enrolment->account, outlook_.start)};
  }
  if (used.first != used.second) return used.first < used.second;
  return std::pair(workload_.priority, was_first) > std::pair(holder.priority, false);
}

const Reservation* first_touched(const Heeded& heeded, const Placement& placement) {
  const auto* found = std::ranges::find_if(heeded, [&](const Reservation* reservation) {
    return touches(*reservation, placement) || may_be_rivals(*reservation, placement);
  });
  return found == heeded.end() ? nullptr : *found;
}

}  // namespace muster::engine
