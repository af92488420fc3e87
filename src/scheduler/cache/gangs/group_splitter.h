#pragma once

#include "dialects/core/pod_group.h"
#include "scheduler/cache/gangs/gang_split.h"

namespace muster::cache {

// Splits the pods of `group`, the entry's owner. A group has no templates, so its pod sets are
// derived from the pods that exist.
GangSplit split_group(WorkloadEntry& entry, const dialects::PodGroup& group, const PodRecords& pods,
                      const SplitContext& context);

}  // namespace muster::cache
