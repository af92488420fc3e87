#pragma once

#include <vector>

#include "sim/scenario.h"

namespace muster::sim {

// Drops the CPU and memory requests that an operator's own containers imply, if some node does not
// list that resource. A hand-written node may list only what the manifests ask for, whereas a real
// node always has both.
void drop_unlisted_requests(std::vector<Scenario::TimedChange>& changes);

}  // namespace muster::sim
