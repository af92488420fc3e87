#pragma once

#include <optional>
#include <vector>

#include "engine/preemption/preemption_dry_run.h"
#include "engine/reservations/reservation.h"
#include "engine/scheduling_context.h"

namespace muster::engine {

// Reserves new nodes for each victim of a defragmentation, around the placement that displaces
// them. Returns nothing if any victim does not fit. The ledger must show the victims as gone, and
// is left unchanged.
std::optional<std::vector<Reservation>> plan_moves(const SchedulingContext& context,
                                                   std::span<const Victim> victims,
                                                   const Placement& placement, Time now,
                                                   int64_t& steps);

}  // namespace muster::engine
