#pragma once

#include <vector>

#include "sim/scenario.h"

namespace muster::sim {

// In a dump, a framework's pods may belong to objects in between, which no controller here keeps in
// step with it. Those are left out, and their pods go to the framework itself.
void flatten_owners(std::vector<Scenario::TimedChange>& changes);

}  // namespace muster::sim
