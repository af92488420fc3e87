#pragma once

#include <optional>
#include <string>

#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// The limit on the run time of all the workload's runs together.
std::optional<Duration> time_limit_of(const WorkloadEntry& entry);
// The checkpoint interval, and the latest checkpoint that the owner or any pod has reported.
Checkpoints checkpoints_of(const WorkloadEntry& entry);
// What the engine needs to plan the workload in time: limits, estimates and whether it may be
// moved.
Timing timing_of(const WorkloadEntry& entry);

// The key under which run times are remembered. Workloads of one namespace share it if they have
// the same size, and names that differ only in a trailing number.
std::string runtime_key_of(const WorkloadEntry& entry);

// How far the workload has come according to its objects. Nothing if too few objects are left to
// tell.
std::optional<dialects::RunOutcome> run_outcome_of(const WorkloadEntry& entry);

// The shorter of two limits, of which either may be absent.
std::optional<Duration> shorter_limit(std::optional<Duration> left, std::optional<Duration> right);
// The size of `count` pods of one shape in a runtime key: "4x0.5" for four with half a GPU each.
std::string describe_equal_pods(int count, const PodShape& shape);

}  // namespace muster::cache
