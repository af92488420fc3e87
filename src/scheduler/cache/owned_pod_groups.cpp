#include "scheduler/cache/owned_pod_groups.h"

#include <utility>

namespace muster::cache {

void OwnedPodGroups::set(const dialects::PodGroup& group, bool exists) {
  if (!group.may_have_options() || !group.controller) return;
  const dialects::ObjectMeta& metadata = group.metadata;
  const WorkloadKey owner =
      WorkloadKey::of(metadata.ns, group.controller->name, group.controller->kind);
  WorkloadKey key = WorkloadKey::of(metadata.ns, metadata.name, group.type());
  if (exists) {
    groups_.insert_or_assign(owner, std::move(key));
  } else if (const auto known = groups_.find(owner);
             known != groups_.end() && known->second == key) {
    groups_.erase(known);
  }
  WorkloadEntry* entry = entries_.find(owner);
  if (!entry) return;
  const auto* framework = entry->owner->as<dialects::FrameworkJob>();
  if (!framework || !framework->group_options) entries_.mark_dirty(*entry);
}

const WorkloadEntry* OwnedPodGroups::made_for(const WorkloadEntry& entry) const {
  if (!entry.owner->as<dialects::FrameworkJob>()) return nullptr;
  const auto known = groups_.find(*entry.key);
  return known == groups_.end() ? nullptr : entries_.find(known->second);
}

const dialects::PodGroup* OwnedPodGroups::options_source(const WorkloadEntry& entry) const {
  const dialects::PodTemplate* sample = entry.sample_pod();
  const dialects::GroupLink* link =
      sample && sample->common->link ? &*sample->common->link : nullptr;
  const WorkloadEntry* found =
      link && link->has_options()
          ? entries_.find(WorkloadKey::of(entry.key->ns, link->name, link->type))
          : made_for(entry);
  const dialects::PodGroup* group = found ? found->owner->as<dialects::PodGroup>() : nullptr;
  return group && group->options && group->options->sub_groups.empty() ? group : nullptr;
}

}  // namespace muster::cache
