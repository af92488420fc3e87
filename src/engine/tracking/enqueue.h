#pragma once

#include "engine/pending/scheduling_queue.h"
#include "engine/reservations/reservations.h"
#include "engine/scheduling_context.h"
#include "engine/tracking/member_counts.h"

namespace muster::engine {

// Adds the workload to the scheduling queue, if it has members to place and nothing stops it.
void enqueue_if_ready(const SchedulingContext& context, const Reservations& reservations,
                      SchedulingQueue& queue, WorkloadInfo& workload, const MemberCounts& counts);

}  // namespace muster::engine
