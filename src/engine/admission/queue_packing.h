#pragma once

#include <cstdint>

#include "engine/admission/admission_plan.h"
#include "engine/admission/plan_request.h"
#include "engine/scheduling_context.h"

namespace muster::engine {

// Work that is within its queue's quota cannot be preempted by another queue. If such work took a
// part of many nodes, other queues could not use their quota for whole nodes. These functions keep
// each queue's small work on few nodes. *Endless* work has no end that others could wait for.

// Moves the plan's placement to nodes that its queue already uses, where those are no worse.
// Returns the steps taken.
int64_t pack_onto_queue_nodes(const SchedulingContext& context, const PlanRequest& request,
                              AdmissionPlan& plan);

// Whether endless work should take its queue's nodes back from borrowers. It should if it would
// otherwise take more nodes than the quota is worth, or would have to preempt elsewhere anyway.
bool should_reclaim_queue_nodes(const SchedulingContext& context, const PlanRequest& request,
                                const AdmissionPlan& plan);

// For work that is within its quota and lacks whole nodes: names in `request.why` the workloads of
// other queues that are within theirs, and that each take a part of a node that it needs.
void name_guaranteed_work(const SchedulingContext& context, const PlanRequest& request,
                          const AdmissionPlan& plan);

}  // namespace muster::engine
