#pragma once

#include "scheduler/cache/gangs/gang_split.h"

namespace muster::cache {

// Splits a framework job that is one gang. Each role in `entry.gang_state->framework` becomes a pod
// set, with a placeholder for every pod that is still to come.
GangSplit split_roles(WorkloadEntry& entry, const PodRecords& pods, const SplitContext& context);

}  // namespace muster::cache
