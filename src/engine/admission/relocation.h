#pragma once

#include "engine/pod_move.h"
#include "engine/reservations/reservations.h"
#include "engine/scheduling_context.h"
#include "engine/workload_info.h"

namespace muster::engine {

// Whether the move takes some running members of a workload that is whole and not being evicted,
// and violates no PodDisruptionBudget.
bool may_leave_nodes(const SchedulingContext& context, const WorkloadInfo& workload,
                     const PodMove& move);

// Whether the moved members would find nodes again, other than those that await maintenance. A
// workload that moves whole gives up its admission, and must be admitted again.
bool fits_after_move(const SchedulingContext& context, const Reservations& reservations,
                     const WorkloadInfo& workload, const PodMove& move, Time now);

}  // namespace muster::engine
