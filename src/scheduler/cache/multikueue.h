#pragma once

#include <optional>

#include "dialects/kueue/queues.h"
#include "scheduler/cache/workload_entry.h"

// What is different about work that a manager sends to other clusters.
namespace muster::cache {

// Sets `is_dispatched` and `may_travel`, once the assembly has its queue and its record.
void update_dispatch_flags(WorkloadEntry& entry, const KueueQueues& book, const Settings& settings);

// Why it can run neither here nor there.
std::optional<Blocker> dispatch_blocker(const WorkloadEntry& entry);

// The levels that it names need not exist here, and how much of it fits is the worker's to say.
void leave_placement_to_worker(Workload& workload);

}  // namespace muster::cache
