#pragma once

#include <string>

#include "scheduler/cache/health/node_health.h"
#include "scheduler/cache/workload_entry.h"

// What keeps a workload's pods from running, as its objects show it.
namespace muster::cache {

// Whether it was deleted, and its node cannot say that it has ended.
bool is_stuck(const dialects::Pod& pod, const NodeHealth& health);
// Names the pod, its node and the command that frees it.
std::string describe_stuck(const dialects::Pod& pod);
std::string describe_start_delay(const dialects::Pod& pod);

// The first trouble of any of its pods, in words; empty if there is none.
std::string describe_pod_issue(const WorkloadEntry& entry, const NodeHealth& health);

// When a gang that has some of its pods on nodes lost the others; kNever if they left no trace.
Time partial_gang_since(const WorkloadEntry& entry);

}  // namespace muster::cache
