#pragma once

#include <cstdint>

#include "engine/placement/placer.h"
#include "engine/scheduling_context.h"
#include "engine/workload_info.h"

namespace muster::engine {

// Whether the placement is for a gang that has pods on several nodes.
bool is_multi_node_gang(const WorkloadInfo& workload, const Placement& placement);

// A node that was repaired lately is likelier to fail again, and a fault halts a whole gang. So
// this moves the placement of small work onto such nodes, and that of a multi-node gang off them,
// where other nodes are no better. Returns the steps taken.
int64_t steer_by_repaired_nodes(const SchedulingContext& context, const WorkloadInfo& workload,
                                const Workload& spec, Placement& placement);

}  // namespace muster::engine
