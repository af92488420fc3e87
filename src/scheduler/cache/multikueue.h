#pragma once

#include <optional>

#include "dialects/kueue/queues.h"
#include "scheduler/cache/workload_entry.h"

// What differs for a workload that a MultiKueue manager sends to a worker cluster.
namespace muster::cache {

// Sets `is_dispatched` and `is_dispatchable`. Call it after `find_queue`.
void update_dispatch_flags(WorkloadEntry& entry, const dialects::KueueQueues& queues,
                           const Settings& settings);

// Why the workload can run neither in this cluster nor in a worker, if that is so.
std::optional<Blocker> dispatch_blocker(const WorkloadEntry& entry);

// Drops the constraints that only the worker can judge: topology levels need not exist on the
// manager, and the worker decides how many pods fit.
void leave_placement_to_worker(Workload& workload);

}  // namespace muster::cache
