#pragma once

#include "engine/placement/attempt.h"
#include "engine/placement/stepwise.h"
#include "engine/refusal.h"

namespace muster::engine {

// The nearest miss of an attempt that failed.
Shortfall diagnose(Attempt& attempt, Stepwise& stepwise);

// At most this many seats of a failed attempt at one pod set can be placed. Cheaper than
// `diagnose`.
int most_that_may_fit(Attempt& attempt, const Stepwise& stepwise);

}  // namespace muster::engine
