#include "engine/timeline/courtesy.h"

#include <algorithm>

namespace muster::engine {
namespace {

// A guest does not start only to be evicted at once.
constexpr Duration kShortestStay = std::chrono::minutes(1);

bool touches(const Reservation& reservation, const Placement& placement) {
  return std::ranges::any_of(placement.assignments,
                             [&](const Assignment& one) { return reservation.has_node(one.node); });
}

}  // namespace

Heeded Courtesy::heeded(Stance stance) const {
  const Timing& timing = workload_.timing;
  Heeded heeded = overlapping(outlook_, timing.latest_end(outlook_.start));
  const auto is_passed = [&](const Reservation* other) {
    if (stance == Stance::Polite || other->kind == Reservation::Kind::Move) return false;
    const bool leaves_time = other->kind == Reservation::Kind::OpenEnded ||
                             outlook_.start + kShortestStay + timing.grace_period <= other->start;
    return (stance == Stance::Guest && timing.backfills && leaves_time) || outranks(*other);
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

// As the lobby orders them, but for age, and but for the size of either: a large gang would
// otherwise never have the smallest share.
bool Courtesy::outranks(const Reservation& reservation) const {
  const Workload& holder = scene_.works.find(reservation.id)->spec;
  if (charges_.empty() || reservation.charges.empty() || holder.timing.due <= outlook_.start) {
    return workload_.pod_priority > holder.pod_priority;
  }
  const QuotaForest& quotas = scene_.treasury.quotas();
  const QueueId mine = quotas.cell(charges_[0].cell).queue;
  const QueueId theirs = quotas.cell(reservation.charges[0].cell).queue;
  std::pair<double, double> used;
  if (mine != theirs) {
    const bool borrows = quotas.borrowing_height(charges_) > 0;
    if (borrows != reservation.borrows) return !borrows;
    if (borrows && quotas.is_fair(mine) && quotas.root(mine) == quotas.root(theirs)) {
      used = {quotas.share(quotas.branch_apart(mine, theirs)),
              quotas.share(quotas.branch_apart(theirs, mine))};
    }
  } else if (quotas.queue(mine).by_past_usage && holder.enrolment) {
    const Accounts& accounts = scene_.treasury.accounts();
    used = {accounts.score(workload_.enrolment->account, outlook_.start),
            accounts.score(holder.enrolment->account, outlook_.start)};
  }
  return used.first != used.second ? used.first < used.second
                                   : workload_.priority > holder.priority;
}

const Reservation* first_touched(const Heeded& heeded, const Placement& placement) {
  const auto* found = std::ranges::find_if(
      heeded, [&](const Reservation* reservation) { return touches(*reservation, placement); });
  return found == heeded.end() ? nullptr : *found;
}

}  // namespace muster::engine
