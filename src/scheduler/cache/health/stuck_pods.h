#pragma once

#include "model/workload.h"
#include "scheduler/cache/health/node_health.h"
#include "scheduler/cache/workload_entry_store.h"

namespace muster::cache {

// Looks for a pod that cannot end because its node is not ready, and that its owner will not
// replace until it has ended. Sets the entry's `stuck_pod` and `is_stuck`. Blocks the workload if
// it cannot do without that replacement, since it could not use any capacity that it was given.
void block_on_stuck_pod(WorkloadEntry& entry, const WorkloadEntryStore& entries,
                        const NodeHealth& health, Workload& workload);

}  // namespace muster::cache
