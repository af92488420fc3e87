#pragma once

#include "model/settings.h"
#include "model/workload.h"
#include "scheduler/cache/workload_entry.h"

// Turns a cache entry of any kind into the engine's one kind of workload.
namespace muster::cache {

// The members, priority and age of the workload, without anything that comes from its queue. Gives
// the pods their ranks.
Workload workload_of(WorkloadEntry& entry);

// Whether the owner, one of its templates or one of its pods names a scheduler name of Muster's.
bool names_scheduler(const WorkloadEntry& entry, const Settings& settings);
// Whether the entry stands only for a Kueue Workload whose owner Muster does not read or has never
// seen. Such a workload keeps its quota, but is never started.
bool has_unknown_owner(const WorkloadEntry& entry);
// Whether the pods start together.
bool is_gang(const WorkloadEntry& entry);
// Whether a controller creates the pods again after an eviction.
bool has_controller(const WorkloadEntry& entry);

// Applies to a child workload what its parent prescribes.
void apply_child_terms(const WorkloadEntry& entry, Workload& workload);
// What the increments of the gang `entry` inherit from its finished workload.
GangTerms terms_of(const WorkloadEntry& entry, const Workload& workload);
// Gives an increment the priority, protection and flavors of its gang.
void apply_gang_terms(const WorkloadEntry& gang, Workload& increment);

}  // namespace muster::cache
