#pragma once

#include <optional>
#include <string>

#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// Of all its runs together.
std::optional<Duration> time_limit_of(const WorkloadEntry& entry);
Checkpoints checkpoints_of(const WorkloadEntry& entry);
Timing timing_of(const WorkloadEntry& entry);

// Shared by the workloads of a namespace that have one size, and one name but for its number.
std::string runtime_key_of(const WorkloadEntry& entry);

// As its objects now tell it; nothing if too few of them are left to tell.
std::optional<dialects::RunOutcome> run_outcome_of(const WorkloadEntry& entry);

}  // namespace muster::cache
