#pragma once

#include "engine/placement/placer.h"

namespace muster::engine {

// Moves a placement to the nodes beside which as many as possible of the workload's
// `Group::headroom` pods would also fit.
void leave_headroom(Placer& placer, const Workload& workload, NodeOfMember node_of,
                    Placement& placement);

}  // namespace muster::engine
