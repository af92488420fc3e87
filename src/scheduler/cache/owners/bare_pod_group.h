#pragma once

#include "model/workload.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// The workload of pods that are grouped by Kueue's pod-group-name label. Gives the pods their
// ranks, and blocks the workload until the group's total count exists.
Workload group_workload(WorkloadEntry& entry);

}  // namespace muster::cache
