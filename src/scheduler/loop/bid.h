#pragma once

#include "dialects/multikueue/bid.h"
#include "scheduler/loop/scheduler.h"

namespace muster::loop {

// Whether and when this Job or framework would start, were it submitted now. It must have been
// given its intake. Nothing is kept of the question. Call `decide` first.
dialects::Bid bid_for(dialects::Object work, Scheduler& scheduler, Time now);
dialects::Bid bid_from(const engine::Preview& preview, Time now);

}  // namespace muster::loop
