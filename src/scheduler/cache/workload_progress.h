#pragma once

#include "dialects/conditions.h"
#include "model/workload.h"
#include "scheduler/cache/workload_entry.h"

// How far a workload has come, and what has become of its pods.
namespace muster::cache {

// An owner with templates has the phase that its controller reports. A group has Succeeded or
// Failed once its pods say so, and is Pending until then.
dialects::Phase phase_of(const WorkloadEntry& entry);
// Whether the entry is a Job whose pods started together, and go on without each other.
bool is_running_sweep(const WorkloadEntry& entry);
// Whether the entry is a group that may get more pods after all its pods have ended.
bool is_retriable(const WorkloadEntry& entry);
// Whether the entry is a serving group, which keeps its admission for its pods' replacements.
bool awaits_replacements(const WorkloadEntry& entry);
// Whether the entry is a group that has no pod left to keep an admission for.
bool has_lost_all_pods(const WorkloadEntry& entry);
// Whether there are pods that the Kueue Workload does not describe: more pods, larger pods, pods of
// another role, or pods whose queue labels are invalid.
bool outgrows_kueue_workload(const WorkloadEntry& entry, const Workload& workload);
// The Evicted condition of a deactivated workload, which stays stopped until somebody reactivates
// it. Null for any other workload.
const dialects::Condition* deactivation_of(const WorkloadEntry& entry);

}  // namespace muster::cache
