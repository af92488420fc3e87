// The assembler's part in the work of Volcano's and YuniKorn's users.

#include <fmt/format.h>

#include "model/overloaded.h"
#include "scheduler/cache/cache.h"
#include "scheduler/cache/workloads.h"

namespace muster::cache {
namespace {

using namespace dialects;

// Work that starts at once needs no timer.
constexpr Duration kFirstLook = std::chrono::seconds(1);

template <typename Type>
void shelve(std::map<std::string, Type>& shelf, const Type& object, bool exists) {
  if (exists) {
    shelf.insert_or_assign(object.metadata.key(), object);
  } else {
    shelf.erase(object.metadata.key());
  }
}

}  // namespace

// Returns whether the object was theirs.
bool Cache::set_for_tenants(const Object& object, bool exists) {
  changes_.queue_sources |= sources_.set(object, exists);
  hyper_nodes_.set(object, exists);
  const auto keep = [&](auto& shelf, const auto& known) {
    shelve(shelf, known, exists);
    return changes_.controller_objects = true;
  };
  return std::visit(
      Overloaded{
          [&](const volcano::VolcanoCommand& command) {
            return keep(controller_objects_.commands, command);
          },
          [&](const volcano::JobTemplate& job) {
            return keep(controller_objects_.job_templates, job);
          },
          [&](const volcano::JobFlow& flow) { return keep(controller_objects_.job_flows, flow); },
          [&](const volcano::VolcanoCronJob& cron) {
            shelve(controller_objects_.cron_jobs, cron, exists);
            changes_.cron_jobs.push_back(cron.metadata.key());
            return true;
          },
          [&](const MultiKueueCluster& worker) {
            return keep(controller_objects_.multikueue_clusters, worker);
          },
          [&](const MultiKueueConfig& list) {
            return keep(controller_objects_.multikueue_configs, list);
          },
          [](const auto& /*other*/) { return false; },
      },
      object);
}

void Cache::note_sponsor(const PodGroup& group, bool exists) {
  if (group.type() != kVolcanoGroupType || !group.controller) return;
  const WorkloadKey owner =
      WorkloadKey::of(group.metadata.ns, group.controller->name, group.controller->kind);
  if (exists) {
    sponsors_[owner] = group.metadata.name;
  } else if (sponsors_[owner] == group.metadata.name || sponsors_[owner].empty()) {
    sponsors_.erase(owner);
  }
  if (WorkloadEntry* known = find(owner); known && !known->volcano_job()) mark_changed(*known);
}

const WorkloadEntry* Cache::owned_pod_group(const WorkloadEntry& owner) const {
  const auto made = owner.framework ? sponsors_.find(*owner.key) : sponsors_.end();
  if (made == sponsors_.end()) return nullptr;
  return workload(WorkloadKey::of(owner.key->ns, made->second, kVolcanoGroupType));
}

bool Cache::lacks_controller(const PodGroup& group) const {
  const std::optional<OwnerReference>& owner = group.controller;
  if (!owner || !kinds_.find(owner->kind)) return false;
  const WorkloadEntry* known =
      workload(WorkloadKey::of(group.metadata.ns, owner->name, owner->kind));
  return !known || !known->owner_object();
}

// The Volcano PodGroup that its pods name, or that was made for it. Null if it is of no use to it.
const PodGroup* Cache::sponsor_of(const WorkloadEntry& entry) const {
  const PodTemplate* sample = entry.sample_pod();
  const bool is_named =
      sample && sample->common->link && sample->common->link->type == kVolcanoGroupType;
  const WorkloadEntry* found =
      is_named ? this->workload(
                     WorkloadKey::of(entry.key->ns, sample->common->link->name, kVolcanoGroupType))
               : owned_pod_group(entry);
  const PodGroup* group = found ? found->group.get() : nullptr;
  return group && group->options && group->options->sub_groups.empty() ? group : nullptr;
}

void Cache::find_tenant(WorkloadEntry& entry) {
  entry.queue_placement = {};
  if (!entry.queue.empty() || entry.needs_queue || entry.is_part) return;
  if (entry.as_child && entry.as_child->queue_placement) {
    entry.queue_placement = entry.as_child->queue_placement;
    return;
  }
  const PodTemplate* sample = entry.sample_pod();
  const QueueAnnotations* asked = sample ? sample->common->queue_annotations.get() : nullptr;
  const PodGroup* group = entry.group ? entry.group.get() : sponsor_of(entry);
  const GroupOptions* options = group ? group->options.get() : nullptr;
  if (entry.framework && entry.framework->group_options)
    options = entry.framework->group_options.get();
  if (!options && !asked) return;
  const OwnerObject* owner = entry.owner_object();
  const bool is_group = owner && (options || owner->group_min_members > 0);
  entry.queue_placement = CopyOnWrite<dialects::QueuePlacement>::from_optional(sources_.place(
      {.ns = entry.key->ns,
       .object = entry.metadata(),
       .annotations = asked,
       .group_options = options,
       .group_name = is_group ? entry.kind_name() + ' ' + entry.key->namespaced_name() : "",
       .names_our_scheduler = names_scheduler(entry, settings_),
       .has_pods = !entry.pods.empty() || !entry.child_pods.empty(),
       .is_planned_gang = entry.framework && entry.framework->gang == GangMode::Whole}));
}

void Cache::mark_tenants() {
  forest_changed_ |= changes_.queue_sources;
  for (auto& [key, entry] : assemblies_) {
    if (entry.queue_placement || entry.gang_state) mark_changed(entry);
    if (entry.queue_placement && entry.group) changes_.pod_groups.push_back(entry.id);
  }
}

void Cache::plant_queues() {
  forest_changed_ |= sources_.take_growth();
  for (const Flavor& flavor :
       std::exchange(cards_changed_, false) ? flavors_ : std::vector<Flavor>())
    forest_changed_ |= flavor.cards != cards_in(flavor);
  if (!std::exchange(forest_changed_, false)) return;
  QueueForest forest = book_.forest();
  sources_.build_tree(forest);
  for (Flavor& flavor : forest.flavors) flavor.cards = cards_in(flavor);
  flavors_ = forest.flavors;
  engine_.set_queues(std::move(forest));
}

// It lasts while it has pods that are alive, and the first that has task groups describes it.
void Cache::follow_application(WorkloadEntry& entry, Time now) {
  const Pod* first = nullptr;
  for (const PodRecord* record : pods_under(*entry.key)) {
    const Pod& pod = record->pod;
    if (!pod.live() || record->root_owner != &entry) continue;
    if (!first || (first->spec.common->queue_annotations->task_groups.empty() &&
                   !pod.spec.common->queue_annotations->task_groups.empty()))
      first = &pod;
  }
  untimed_.erase(entry.id);
  const FrameworkJob* known = entry.framework.get();
  if (!first) {
    entry.set_owner(no_owner());
    entry.could_start_at = kNever;
  } else if (!known || (known->roles.empty() && known->error.empty())) {
    entry.set_owner(make_owner(application_as_framework(*first)));
  }
  if (first && entry.framework->gang == GangMode::Whole && entry.framework->error.empty() &&
      is_ours(entry))
    time_application(entry, now);
}

// As with placeholders, its time runs from when there is room for some of it.
void Cache::time_application(WorkloadEntry& assembly, Time now) {
  const FrameworkJob& application = *assembly.framework;
  const auto has_node = [&](const auto& entry) {
    return entry.second->pod.bound() || engine_.is_placed(entry.first);
  };
  if (std::ranges::any_of(assembly.pods, has_node) || engine_.admission(assembly.id)) return;
  const Time first_look = application.metadata.created + kFirstLook;
  if (now < first_look || !assembly.gang_state)
    return alarms_.set(assembly.id, now < first_look ? first_look : now + kFirstLook);
  if (!assembly.queue_placement) return;
  const bool is_paused = engine_.brake().pauses().admissions;
  if (is_paused) assembly.could_start_at = kNever;
  if (assembly.could_start_at == kNever) {
    const auto fits = [&](const Role& role) {
      return engine_.has_capacity_for(*role.pods.shape, assembly.queue_placement->queue);
    };
    if (is_paused || assembly.queue_placement->blocker ||
        std::ranges::none_of(application.roles, fits)) {
      untimed_.insert(assembly.id);
      return;
    }
    assembly.could_start_at = now - kFirstLook;
  }
  const Duration timeout = application.hold_timeout.value_or(settings_.hold_timeout);
  if (now < assembly.could_start_at + timeout)
    return alarms_.set(assembly.id, assembly.could_start_at + timeout);
  FrameworkJob lapsed = application;
  if (lapsed.fails_on_timeout) {
    lapsed.error =
        fmt::format("found no room for all its task groups within {}", format_duration(timeout));
  } else {
    lapsed.gang = GangMode::None;
  }
  assembly.set_owner(make_owner(std::move(lapsed)));
}

}  // namespace muster::cache
