#pragma once

#include "engine/placement/backtracking_placer.h"
#include "engine/placement/placement_attempt.h"
#include "engine/refusal.h"

namespace muster::engine {

// The nearest miss of an attempt that failed.
Shortfall diagnose(PlacementAttempt& attempt, BacktrackingPlacer& backtracking);

// At most this many seats of a failed attempt at one pod set can be placed. Cheaper than
// `diagnose`.
int most_that_may_fit(PlacementAttempt& attempt, const BacktrackingPlacer& backtracking);

}  // namespace muster::engine
