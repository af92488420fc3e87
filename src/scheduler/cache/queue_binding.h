#pragma once

#include "dialects/kueue/queues.h"
#include "scheduler/cache/resource_quota_cache.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// Settles which LocalQueue the assembly is in, if any, and which Workload is its record.
void find_queue(WorkloadEntry& entry, const KueueQueues& book, const Settings& settings);

// The name of its WorkloadPriorityClass; empty if it goes by its pods' priority.
std::string priority_class_of(const WorkloadEntry& entry, const KueueQueues& book);

// Adds to a queued workload what its queue and its record say.
void bind_to_queue(const WorkloadEntry& entry, const KueueQueues& book,
                   const ResourceQuotaCache& resource_quota_cache, const Settings& settings,
                   Workload& workload);

void apply_protection(const WorkloadEntry& entry, Workload& workload);
void apply_queue_placement(const WorkloadEntry& entry, Workload& workload);

}  // namespace muster::cache
