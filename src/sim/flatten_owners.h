#pragma once

#include <vector>

#include "sim/scenario.h"

namespace muster::sim {

// Makes each framework's job the direct owner of its pods, and drops the objects in between. A dump
// has such Jobs and StatefulSets, but no simulated controller would keep them in step with their
// owner.
void flatten_owners(std::vector<Scenario::TimedChange>& changes);

}  // namespace muster::sim
