#pragma once

#include <vector>

#include "engine/refusal.h"
#include "engine/reservations/reservation.h"
#include "engine/scheduling_context.h"
#include "engine/topology/topology_forest.h"
#include "engine/workload_info.h"

namespace muster::engine {

// The smallest change of each kind that would start a pending workload at the window's start. None
// if the workload would start as it is.
std::vector<Suggestion> suggest_changes(const SchedulingContext& context,
                                        const TopologyForest& topologies,
                                        const WorkloadInfo& workload, const PlanningWindow& window);

}  // namespace muster::engine
