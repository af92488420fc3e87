#pragma once

#include "engine/placement/backtracking_placer.h"
#include "engine/placement/placement_attempt.h"
#include "engine/refusal.h"

namespace muster::engine {

// Explains a failed attempt by the domain in which it came closest.
Shortfall diagnose(PlacementAttempt& attempt, BacktrackingPlacer& backtracking);

// An upper bound on how many pods could be placed, after a failed attempt at a single pod set. This
// is cheaper than `diagnose`.
int most_that_may_fit(PlacementAttempt& attempt, const BacktrackingPlacer& backtracking);

}  // namespace muster::engine
