#pragma once

#include <string_view>

#include "model/settings.h"
#include "model/workload.h"
#include "scheduler/cache/workload_entry.h"

// Each kind of assembly, as the one kind of work. These also give the pods their ranks.
namespace muster::cache {

inline constexpr std::string_view kOnlyPodSet = "main";

Workload workload_of(WorkloadEntry& entry);
Workload job_workload(WorkloadEntry& entry);
// All the pods of a Job that may change size, as a pod set of which `minimum` are enough.
Workload job_tree(WorkloadEntry& entry, const PodRecords& pods, int minimum);
// Blocks a Job's gang that lacks pods, unless it is planned from its template.
void check_job_pods(const WorkloadEntry& entry, Workload& workload);
Workload group_workload(WorkloadEntry& entry);

// Whether a template or a pod of it does.
bool names_scheduler(const WorkloadEntry& entry, const Settings& settings);
// For a Workload whose owner is of a kind that Muster does not read. It only keeps its quota.
bool has_unknown_owner(const WorkloadEntry& entry);

// Whether it starts whole.
bool is_gang(const WorkloadEntry& entry);
// Whether it is a Job whose pods have started together, and now do without each other.
bool is_running_sweep(const WorkloadEntry& entry);
// Whether something makes its pods again.
bool has_controller(const WorkloadEntry& entry);

// Succeeded or Failed once it is over, and Pending until then.
dialects::Phase phase_of(const WorkloadEntry& entry);
// Whether it is a group that may get new pods after all that it had have ended.
bool is_retriable(const WorkloadEntry& entry);
// Whether it is a serving group, which keeps its admission for the pods that are to replace its
// own.
bool awaits_replacements(const WorkloadEntry& entry);
// Whether bare pods have come that its Workload was not made for: more of them, larger ones, ones
// of a new role, or ones whose queue terms cannot be read.
bool outgrows_kueue_workload(const WorkloadEntry& entry, const Workload& workload);
// Whether it is a group that has nothing left to keep an admission for.
bool has_lost_all_pods(const WorkloadEntry& entry);

// Work that was deactivated for its time or its retries runs no more, unless somebody steps in.
// Null if it was not.
const dialects::Condition* deactivation_of(const WorkloadEntry& entry);

Blocker suspension_blocker(const dialects::OwnerObject& work);

// Adds a wish for the whole group, on top of its own.
void confine(Group& group, const TopologyRequest& wish);
void apply_child_terms(const WorkloadEntry& entry, Workload& workload);
GangTerms terms_of(const WorkloadEntry& entry, const Workload& workload);
// Gives an increment the rights of its gang.
void apply_gang_terms(const WorkloadEntry& gang, Workload& increment);

// Keeps the first cause, except that making no sense outweighs any other.
void block(Workload& workload, Blocker cause);
// For a cause that says more than that it lacks pods.
void block_first(Workload& workload, Blocker cause);

// A pod that may not be bound is a vacancy, and blocks its gang.
Member member_of(const PodRecord& record, int position);
void block_on_pod(Workload& workload, const PodRecord& record);

void check_slices(Workload& workload, const TopologyRequest& wish, int pods);
void check_complete(Workload& workload, int64_t present, int64_t wanted);

}  // namespace muster::cache
