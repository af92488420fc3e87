#pragma once

#include <absl/container/inlined_vector.h>

#include "engine/quota/quota_tracker.h"
#include "engine/reservations/reservation.h"

namespace muster::engine {

// The reservations that one start must not delay.
using ProtectedReservations = absl::InlinedVector<const Reservation*, 8>;

// The window's reservations that are active at any time between its start and `end`.
ProtectedReservations overlapping(const PlanningWindow& window, Time end);

// The first reservation that would lack quota if these charges were taken from `start` on, or null
// if there is none.
const Reservation* deprived_of_quota(QuotaTracker& quota_tracker,
                                     const ProtectedReservations& reservations, Time start,
                                     const Charges& charges);

// Whether the placement uses one of the reservation's nodes.
bool touches(const Reservation& reservation, const Placement& placement);

// The first reservation that has one of the placement's nodes, or may conflict with it by an
// exclusive topology. Null if there is none.
const Reservation* first_touched(const ProtectedReservations& reservations,
                                 const Placement& placement);

}  // namespace muster::engine
