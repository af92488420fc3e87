#pragma once

#include <optional>

#include "engine/refusal.h"
#include "engine/scheduling_context.h"
#include "engine/workload_info.h"

namespace muster::engine {

// Questions about whether a workload could start in another state of the cluster.

// A copy of the workload that has other members and has been given nothing, to plan for.
WorkloadInfo with_root(const WorkloadInfo& workload, Group root);

// Why the workload would not start even with all nodes and quota free; nothing if it would.
std::optional<Refusal> refusal_on_empty_cluster(const SchedulingContext& context,
                                                const WorkloadInfo& workload, Time now);

// The same, for the first of the workload's later steps that could never start. With
// `can_add_nodes` a lack of nodes is no reason, since an autoscaler may bring them.
std::optional<Refusal> refusal_of_later_steps(const SchedulingContext& context,
                                              const WorkloadInfo& workload, bool can_add_nodes,
                                              Time now);

// Whether some pods are leaving, and the workload's unplaced members will fit once they have.
bool fits_once_leaving_pods_are_gone(const SchedulingContext& context, const WorkloadInfo& workload,
                                     Time now);

}  // namespace muster::engine
