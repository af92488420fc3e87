#include "scheduler/cache/queue_placer.h"

#include "scheduler/cache/workloads.h"

namespace muster::cache {

void QueuePlacer::mark_placed_dirty() {
  for (auto& [key, entry] : entries_) {
    if (entry.queue_placement || entry.gang_state) entries_.mark_dirty(entry);
    if (entry.queue_placement && entry.owner->as<dialects::PodGroup>())
      entries_.mark_pod_group_changed(entry);
  }
}

void QueuePlacer::place(WorkloadEntry& entry) {
  entry.queue_placement = {};
  if (!entry.queue.empty() || entry.needs_queue || entry.is_part) return;
  if (entry.as_child && entry.as_child->queue_placement) {
    entry.queue_placement = entry.as_child->queue_placement;
    return;
  }
  const dialects::PodTemplate* sample = entry.sample_pod();
  const auto* annotations = sample ? sample->common->queue_annotations.get() : nullptr;
  const dialects::GroupOptions* options = group_options_of(entry);
  if (!annotations && !options) return;
  const dialects::OwnerObject* owner = entry.owner_object();
  const bool is_group = owner && (options || owner->group_min_members > 0);
  entry.queue_placement = CopyOnWrite<dialects::QueuePlacement>::from_optional(sources_.place(
      {.ns = entry.key->ns,
       .object = entry.metadata(),
       .annotations = annotations,
       .group_options = options,
       .group_name = is_group ? entry.kind_name() + ' ' + entry.key->namespaced_name() : "",
       .names_our_scheduler = names_scheduler(entry, settings_),
       .has_pods = !entry.pods.empty() || !entry.child_pods.empty(),
       .is_planned_gang = entry.owner->traits().gang_mode == dialects::GangMode::Whole}));
}

const dialects::GroupOptions* QueuePlacer::group_options_of(const WorkloadEntry& entry) const {
  const auto* framework = entry.owner->as<dialects::FrameworkJob>();
  if (framework && framework->group_options) return framework->group_options.get();
  const auto* group = entry.owner->as<dialects::PodGroup>();
  if (!group) group = owned_groups_.options_source(entry);
  return group ? group->options.get() : nullptr;
}

}  // namespace muster::cache
