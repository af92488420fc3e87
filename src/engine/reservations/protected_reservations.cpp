#include "engine/reservations/protected_reservations.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "engine/placement/placer.h"

namespace muster::engine {
namespace {

// Whether an exclusive topology of one of the holders selects one of the others, wherever they are
// placed.
bool may_exclude(const auto& holders, const auto& others) {
  std::set<Selector> asked;
  for (const ProfileRef& holder : holders) {
    for (const InterPodTerm& term : holder->shape->inter_pod_terms) {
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

bool may_conflict(const Reservation& reservation, const Placement& placement) {
  const auto reserved = reservation.slots | std::views::transform(&ReservedSlot::profile);
  const auto placed = placement.assignments | std::views::transform(&Assignment::member) |
                      std::views::transform(&Member::profile);
  return may_exclude(reserved, placed) || may_exclude(placed, reserved);
}

}  // namespace

ProtectedReservations overlapping(const PlanningWindow& window, Time end) {
  ProtectedReservations reservations;
  for (const Reservation& reservation : window.ahead) {
    if (reservation.start < end && window.start < reservation.end &&
        reservation.id != window.self) {
      reservations.push_back(&reservation);
    }
  }
  return reservations;
}

const Reservation* deprived_of_quota(QuotaTracker& quota_tracker,
                                     const ProtectedReservations& reservations, Time start,
                                     const Charges& charges) {
  if (charges.empty()) return nullptr;
  QuotaForest& quotas = quota_tracker.quotas();
  const QueueId root = quotas.root_of(charges);
  for (const Reservation* reservation : reservations) {
    if (quotas.root_of(reservation->charges) != root) continue;
    const Time time = std::max(start, reservation->start);
    const auto simulate = [&](int sign) {
      for (const Reservation* other : reservations) {
        if (other->is_active(time)) quotas.charge(other->charges, UsageView::AfterPreemption, sign);
      }
    };
    simulate(1);
    const bool fits = quota_tracker.will_fit(charges, time, UsageView::AfterPreemption);
    simulate(-1);
    if (!fits) return reservation;
  }
  return nullptr;
}

bool touches(const Reservation& reservation, const Placement& placement) {
  return std::ranges::any_of(placement.assignments,
                             [&](const Assignment& one) { return reservation.has_node(one.node); });
}

const Reservation* first_touched(const ProtectedReservations& reservations,
                                 const Placement& placement) {
  const auto* found = std::ranges::find_if(reservations, [&](const Reservation* reservation) {
    return touches(*reservation, placement) || may_conflict(*reservation, placement);
  });
  return found == reservations.end() ? nullptr : *found;
}

}  // namespace muster::engine
