#pragma once

#include <optional>
#include <string>
#include <variant>

#include "scheduler/cache/gangs/gang_split.h"

// The fast path for elastic gangs. While a gang's quorum runs, pods join and leave its increments
// without another split, so that one pod costs the same in a gang of any size.
namespace muster::cache {

// Whether the gang's quorum is placed and healthy, and the entry has not been marked dirty since
// its last split.
bool is_stable(const WorkloadEntry& entry);

// The rule for adding pods to a pod set that has `pods`. `root` is an increment of that pod set,
// without members.
GrowthRule growth_rule(const WorkloadEntry& entry, const PodRecords& pods, int step, Group root);

// The increment that a pod arriving at a stable gang creates or joins. Nothing if a split is
// needed.
std::optional<GangSplit::Child> grow(WorkloadEntry& entry, PodRecord& record,
                                     const SplitContext& context);
// Takes the pod out of its increment. Returns false, and does nothing, if a split is needed.
bool shrink(PodRecord& record);

// Whether the gang is stable, and would have the same quorum under this version of its owner.
bool keeps_quorum(const WorkloadEntry& entry, const dialects::Object& owner);

// These two prepare the next version of an owner for a comparison with the present one.

// A copy of `next` with the resourceVersion and generation of `before`. Nothing if the kinds
// differ.
template <typename Kind>
std::optional<Kind> copy_at_version_of(const Kind& before, const dialects::Object& next) {
  const Kind* object = std::get_if<Kind>(&next);
  if (!object) return std::nullopt;
  std::optional<Kind> after = *object;
  after->metadata.resource_version = before.metadata.resource_version;
  after->generation = before.generation;
  return after;
}
// Templates compare their shapes by address, so this makes equal templates compare as equal.
void share_equal_template(const dialects::PodTemplate& before, dialects::PodTemplate& after);

// The key of the increment that holds `position` in a pod set that grows by `step` pods at a time.
WorkloadKey step_key(const WorkloadEntry& entry, const std::string& pod_set, int step,
                     const PodRecord& record, int position);
// Blocks an increment of which only `present` pods exist.
Blocker incomplete_step(int64_t present);

}  // namespace muster::cache
