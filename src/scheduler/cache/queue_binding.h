#pragma once

#include "dialects/kueue/queues.h"
#include "scheduler/cache/resource_quota_cache.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// Sets the entry's LocalQueue, if it has one, and picks the Kueue Workload that belongs to the
// entry.
void find_queue(WorkloadEntry& entry, const dialects::KueueQueues& queues,
                const Settings& settings);

// The name of the entry's WorkloadPriorityClass. Empty if the pods' priority applies.
std::string priority_class_of(const WorkloadEntry& entry, const dialects::KueueQueues& queues);

// Adds to a queued workload its ClusterQueue, its priority, the admission in its Kueue Workload,
// and whatever in those blocks it.
void bind_to_queue(const WorkloadEntry& entry, const dialects::KueueQueues& queues,
                   const ResourceQuotaCache& resource_quotas, const Settings& settings,
                   Workload& workload);

// Applies the annotations by which the owner or its pods forbid or delay an eviction.
void apply_protection(const WorkloadEntry& entry, Workload& workload);
// Puts the workload in the Volcano or YuniKorn queue that was chosen for the entry.
void apply_queue_placement(const WorkloadEntry& entry, Workload& workload);

}  // namespace muster::cache
