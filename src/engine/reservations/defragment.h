#pragma once

#include <optional>
#include <vector>

#include "engine/preemption/preemption_dry_run.h"
#include "engine/reservations/reservation.h"
#include "engine/scheduling_context.h"

namespace muster::engine {

// A new place for each victim, beside the placement that it gives way to; nothing if any has none.
// The ledger must show the victims gone, and is left as it was.
std::optional<std::vector<Reservation>> plan_moves(const SchedulingContext& context,
                                                   std::span<const Victim> victims,
                                                   const Placement& placement, Time now,
                                                   int64_t& steps);

}  // namespace muster::engine
