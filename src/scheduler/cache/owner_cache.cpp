#include "scheduler/cache/owner_cache.h"

#include <concepts>
#include <tuple>
#include <utility>

#include "scheduler/cache/gangs/growth.h"

namespace muster::cache {
namespace {

// Everything about an owner that decides which workload its pods belong to.
auto membership_inputs(const WorkloadOwner& owner) {
  const dialects::OwnerObject* object = owner.object();
  return std::tuple(object ? std::optional(object->metadata.uid) : std::nullopt,
                    object ? object->owner : std::nullopt,
                    object && !object->queue_request.queue.empty(), owner.names_pod_group(),
                    object && object->error.empty(), object && object->ended(),
                    object && object->metadata.deleting,
                    object && owner.traits().resumes_parts && object->suspended);
}

const dialects::FrameworkJob* framework_in(const WorkloadEntry* entry) {
  return entry ? entry->owner->as<dialects::FrameworkJob>() : nullptr;
}

}  // namespace

WorkloadKey key_of_owner(const dialects::OwnerObject& owner) {
  return WorkloadKey::of(owner.metadata.ns, owner.metadata.name, owner.type());
}

void OwnerCache::set(dialects::Object object) {
  WorkloadEntry& entry = entries_.find_or_add(key_of_owner(*as_owner_object(object)));
  const auto inputs_before = membership_inputs(*entry.owner);
  const bool keeps_gang = keeps_quorum(entry, object);
  store(entry, std::move(object));
  const auto* group = entry.owner->as<dialects::PodGroup>();
  if (group) entries_.mark_pod_group_changed(entry);
  if (keeps_gang) return;

  if (group) owned_groups_.set(*group, true);
  // Any change to a group counts, since its settings also apply to the pods of other owners.
  if (group || membership_inputs(*entry.owner) != inputs_before)
    index_.mark_owner_changed(*entry.key);
  entries_.mark_dirty(entry);
  refresh_train_job_above(entry);
}

void OwnerCache::remove(const dialects::Object& object) {
  std::visit(
      [&]<typename Kind>(const Kind& owner) {
        if constexpr (std::derived_from<Kind, dialects::OwnerObject>) remove_owner(owner);
      },
      object);
}

void OwnerCache::remove_owner(const dialects::OwnerObject& owner) {
  WorkloadEntry* entry = entries_.find(key_of_owner(owner));
  if (!entry) return;
  if (const auto* group = entry->owner->as<dialects::PodGroup>()) owned_groups_.set(*group, false);
  if (const dialects::FrameworkJob* framework = framework_in(entry)) runtimes_.forget(*framework);
  entry->owner = no_owner();
  index_.mark_owner_changed(*entry->key);
  entries_.mark_dirty(*entry);
}

// A TrainJob that already has its roles keeps them.
void OwnerCache::set_runtime(const dialects::TrainingRuntime& runtime, bool exists) {
  exists ? runtimes_.set(runtime) : runtimes_.remove(runtime);
  for (const auto& [key, entry] : entries_.all()) {
    const dialects::FrameworkJob* framework = framework_in(&entry);
    if (framework && framework->train_job_json && framework->roles.empty())
      refresh_train_job(*framework);
  }
}

void OwnerCache::store(WorkloadEntry& entry, dialects::Object object) {
  entry.had_owner = true;
  if (auto* job = std::get_if<dialects::Job>(&object)) {
    interner_.share(job->pods);
    entry.owner = make_owner(std::move(*job));
  } else if (auto* framework = std::get_if<dialects::FrameworkJob>(&object)) {
    const dialects::ObjectMeta& metadata = framework->metadata;
    const WorkloadEntry* job_set =
        framework->train_job_json
            ? entries_.find(WorkloadKey::of(metadata.ns, metadata.name, dialects::kJobSetType))
            : nullptr;
    runtimes_.apply(*framework, framework_in(job_set));
    entry.owner = make_owner(std::move(*framework));
  } else {
    entry.owner = make_owner(std::get<dialects::PodGroup>(std::move(object)));
  }
}

void OwnerCache::refresh_train_job(const dialects::FrameworkJob& train_job) {
  dialects::FrameworkJob decoded = train_job;
  decoded.roles.clear();
  decoded.error.clear();
  set(std::move(decoded));
}

// Once a TrainJob's JobSet exists, the TrainJob takes its roles from that JobSet.
void OwnerCache::refresh_train_job_above(const WorkloadEntry& job_set) {
  const dialects::FrameworkJob* own = framework_in(&job_set);
  if (!own || !own->owner || own->train_job_json || own->type() != dialects::kJobSetType) return;
  const dialects::FrameworkJob* parent = framework_in(
      entries_.find(WorkloadKey::of(own->metadata.ns, own->owner->name, own->owner->kind)));
  if (parent && parent->train_job_json) refresh_train_job(*parent);
}

}  // namespace muster::cache
