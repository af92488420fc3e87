#pragma once

#include "dialects/multikueue/bid.h"
#include "scheduler/loop/scheduler.h"

namespace muster::loop {

// This cluster's bid for a Job or framework job: whether and when it would start if it were
// submitted now. The webhook's defaults must have been applied to `work`. The scheduler's state is
// not changed. Call `decide` first.
dialects::Bid bid_for(dialects::Object work, Scheduler& scheduler, Time now);
dialects::Bid bid_from(const engine::Preview& preview, Time now);

}  // namespace muster::loop
