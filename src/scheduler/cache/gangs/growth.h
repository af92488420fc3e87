#pragma once

#include <optional>
#include <string>

#include "scheduler/cache/gangs/gang_split.h"

// While a gang's quorum runs, pods join and leave its increments without a new casting, so that one
// pod costs the same in a gang of any size.
namespace muster::cache {

// Whether its quorum is whole and healthy, and nothing has been marked as changed since.
bool is_stable(const WorkloadEntry& entry);

// `pods` are those that the pod set has, and `root` is one of its increments without members.
GrowthRule growth_rule(const WorkloadEntry& entry, const PodRecords& pods, int step, Group root);

// The increment that a new pod of a settled gang makes or joins; nothing if that needs a casting.
std::optional<GangSplit::Child> grow(WorkloadEntry& entry, PodRecord& record,
                                     const SplitContext& context);
// Takes the pod out of its increment. Returns false, and does nothing, if that needs a casting.
bool shrink(PodRecord& record);

// Whether a settled gang would have the same quorum under this new version of its owner.
bool keeps_quorum(const WorkloadEntry& entry, const dialects::Object& owner);

WorkloadKey step_key(const WorkloadEntry& entry, const std::string& pod_set, int step,
                     const PodRecord& record, int position);
Blocker incomplete_step(int64_t present);

}  // namespace muster::cache
