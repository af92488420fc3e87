#pragma once

#include <string_view>

#include "assembly/records.h"
#include "model/workload.h"

// Each kind of assembly, as the one kind of work. These also give the pods their ranks.
namespace muster::assembly {

inline constexpr std::string_view kOnlyPodSet = "main";

Workload pod_workload(Assembly& assembly);
Workload job_workload(Assembly& assembly);
Workload group_workload(Assembly& assembly);
// For a Workload whose owner is of a kind that Muster does not know. It only keeps its quota.
Workload foreign_workload(const Assembly& assembly);

// Succeeded or Failed once it is over, and Pending until then.
dialects::Phase phase_of(const Assembly& assembly);

// Keeps the first cause, except that making no sense outweighs any other.
void block(Workload& workload, Blocker cause);

// A pod that may not be bound is a vacancy, and blocks its gang.
void add_member(Workload& workload, Group& pod_set, const PodRecord& record, int position);

void check_slices(Workload& workload, const TopologyWish& wish, int pods);
void check_complete(Workload& workload, int64_t present, int64_t wanted);

}  // namespace muster::assembly
