#pragma once

#include "engine/placement/placer.h"

namespace muster::engine {

// Moves a placement to where the most of the workload's headroom would fit too.
void leave_headroom(Placer& placer, const Workload& workload, NodeOfMember node_of,
                    Placement& placement);

}  // namespace muster::engine
