#include "scheduler/cache/owners/pod_group_owner.h"

#include <utility>

#include <fmt/format.h>

#include "scheduler/cache/gangs/group_splitter.h"
#include "scheduler/cache/gangs/group_tree.h"
#include "scheduler/cache/gangs/growth.h"
#include "scheduler/cache/gangs/replicas.h"

namespace muster::cache {

// A CompositePodGroup's minimum counts groups, and not pods.
PodGroupOwner::PodGroupOwner(dialects::PodGroup group)
    : BarePodsOwner({.min_successes = group.type() == dialects::kCompositeType ? 0 : group.minimum,
                     .is_pod_group = true,
                     .stores_ranks = true}),
      group_(std::move(group)) {}

std::string PodGroupOwner::describe_size(const WorkloadEntry& entry) const {
  return fmt::format("{} {}", entry.kind_name(), group_.minimum);
}

GangSplit PodGroupOwner::split(WorkloadEntry& entry, const PodRecords& pods,
                               const SplitContext& context) const {
  if (pods.empty()) return {};
  if (std::optional<Blocker> blocker = find_blocker(entry, context))
    return GangSplit::blocked(std::move(*blocker));
  if (group_.type() == dialects::kGroupListType && !entry.as_child)
    return split_by_listed_group(*entry.key, pods);
  return split_group(entry, group_, pods, context);
}

std::optional<Blocker> PodGroupOwner::find_blocker(const WorkloadEntry& entry,
                                                   const SplitContext& context) const {
  if (!group_.error.empty()) return Blocker{.message = group_.error};
  if (entry.as_child && group_.type() == dialects::kGroupListType &&
      !group_.entries.contains(entry.as_child->pod_set)) {
    return Blocker{.message = fmt::format("the Workload {} has no pod group {}",
                                          group_.metadata.name, entry.as_child->pod_set)};
  }
  // A group with a parent is split as the top only if the way to the real top is broken.
  if (entry.as_child || !group_.owner) return std::nullopt;
  const dialects::PodGroup* group = &group_;
  for (size_t depth = 0; depth <= dialects::kMaxGroupDepth && group->owner; ++depth) {
    const std::string& name = group->owner->name;
    group = context.find_group(WorkloadKey::of(group->metadata.ns, name, dialects::kCompositeType));
    if (!group) {
      return Blocker{Blocker::Kind::Incomplete,
                     fmt::format("waits for its CompositePodGroup {}, which does not exist", name)};
    }
  }
  return Blocker{.message = fmt::format("the groups above it form a cycle, or are over {} deep",
                                        dialects::kMaxGroupDepth)};
}

std::optional<PositionRange> PodGroupOwner::positions_of(const WorkloadEntry& /*entry*/,
                                                         const dialects::Pod& pod) const {
  const std::optional<std::string> prefix = leaf_prefix_of(group_, pod);
  return prefix ? std::optional(PositionRange{*prefix}) : std::nullopt;
}

bool PodGroupOwner::keeps_quorum(const dialects::Object& next) const {
  std::optional<dialects::PodGroup> after = copy_at_version_of(group_, next);
  if (!after) return false;
  after->status = group_.status;
  return *after == group_;
}

}  // namespace muster::cache
