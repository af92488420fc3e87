#pragma once

#include <string>

#include "scheduler/cache/health/node_health.h"
#include "scheduler/cache/workload_entry.h"

// What keeps a workload's pods from running, as far as their objects show it.
namespace muster::cache {

// Whether the pod is terminating on a node that is not ready, and so cannot confirm that the pod
// has ended.
bool is_stuck(const dialects::Pod& pod, const NodeHealth& health);
// Names the pod, its node, and the command that frees the pod.
std::string describe_stuck(const dialects::Pod& pod);
std::string describe_start_delay(const dialects::Pod& pod);

// Describes the first issue of any of the workload's pods. Empty if there is none.
std::string describe_pod_issue(const WorkloadEntry& entry, const NodeHealth& health);

// When a partly running gang lost its other pods. kNever if those pods left no trace.
Time partial_gang_since(const WorkloadEntry& entry);

}  // namespace muster::cache
