// The objects that own pods or group them.
#include <algorithm>

#include "scheduler/cache/cache.h"
#include "scheduler/cache/gangs/growth.h"
#include "scheduler/cache/queue_binding.h"

namespace muster::cache {
namespace {

using namespace dialects;

// All that decides where its pods belong.
auto ties_of(const WorkloadEntry& entry) {
  const OwnerObject* own = entry.owner_object();
  const auto is_linked = [](const Role& role) { return role.pods.common->link.has_value(); };
  const bool names_group =
      entry.job ? entry.job->pods.common->link.has_value()
                : entry.framework && std::ranges::any_of(entry.framework->roles, is_linked);
  return std::tuple(own ? std::optional(own->metadata.uid) : std::nullopt,
                    own ? own->owner : std::nullopt, own && !own->queue_request.queue.empty(),
                    names_group, own && own->error.empty(), own && own->ended(),
                    own && own->metadata.deleting,
                    entry.framework && entry.framework->resumes_parts && own->suspended);
}

bool is_train_job(const WorkloadEntry* entry) {
  return entry && entry->framework && entry->framework->train_job_json;
}

// A TrainJob is set once more whenever its roles may have changed.
FrameworkJob as_decoded(FrameworkJob train_job) {
  train_job.roles.clear();
  train_job.error.clear();
  return train_job;
}

}  // namespace

void Cache::set_owner(Object object) {
  const OwnerObject& owner = *as_owner_object(object);
  WorkloadEntry& entry =
      assembly_for(WorkloadKey::of(owner.metadata.ns, owner.metadata.name, owner.type()));
  const auto before = ties_of(entry);
  const bool is_routine = keeps_quorum(entry, object);
  give_owner(entry, std::move(object));
  if (entry.group) changes_.pod_groups.push_back(entry.id);
  if (is_routine) return;
  if (entry.group) note_sponsor(*entry.group, true);
  // A group's terms hold for the pods of others too.
  if (entry.group || ties_of(entry) != before) unsettle(*entry.key);
  mark_changed(entry);
  // A TrainJob takes its roles from its JobSet.
  const FrameworkJob* own = entry.framework.get();
  if (!own || !own->owner || own->train_job_json || own->type() != kJobSetType) return;
  const WorkloadEntry* above =
      find(WorkloadKey::of(own->metadata.ns, own->owner->name, own->owner->kind));
  if (is_train_job(above)) set_owner(as_decoded(*above->framework));
}

void Cache::give_owner(WorkloadEntry& entry, Object object) {
  entry.had_owner = true;
  if (auto* job = std::get_if<Job>(&object)) {
    interner_.share(job->pods);
    entry.set_owner(make_owner(std::move(*job)));
  } else if (auto* framework = std::get_if<FrameworkJob>(&object)) {
    const ObjectMeta& own = framework->metadata;
    const WorkloadEntry* job_set =
        framework->train_job_json ? find(WorkloadKey::of(own.ns, own.name, kJobSetType)) : nullptr;
    runtimes_.apply(*framework, job_set ? job_set->framework.get() : nullptr);
    entry.set_owner(make_owner(std::move(*framework)));
  } else {
    entry.set_owner(make_owner(std::get<PodGroup>(std::move(object))));
  }
}

// Its assembly is filed under no name, and counts as changed already so that no flush hears of it.
Workload Cache::preview_workload(Object owner, Time now) {
  OwnerObject& work = *as_owner_object(owner);
  work.metadata.created = now;
  const WorkloadKey key = WorkloadKey::of(work.metadata.ns, work.metadata.name, work.type());
  WorkloadEntry entry{
      .key = &key, .id = WorkloadId{++last_id_}, .is_dirty = true, .is_draft = true};
  assemblies_by_id_[entry.id] = &entry;
  give_owner(entry, std::move(owner));
  find_queue(entry, book_, settings_);
  find_tenant(entry);
  cast_home(entry, now);
  cast_mould(entry);
  furnish_for_moulds();
  const Blocker nothing{.message = is_ours(entry)
                                       ? "has no gang to place"
                                       : "names no queue, and no scheduler that Muster answers to"};
  Workload workload = compose(entry, now).value_or(Workload{.blocker = nothing});
  if (entry.template_pod) forget_user(*entry.template_pod);
  forget_casting(entry);
  alarms_.erase(entry.id);
  assemblies_by_id_.erase(entry.id);
  return workload;
}

void Cache::remove_owner(const OwnerObject& owner) {
  WorkloadEntry* entry =
      find(WorkloadKey::of(owner.metadata.ns, owner.metadata.name, owner.type()));
  if (!entry) return;
  if (entry->group) note_sponsor(*entry->group, false);
  if (entry->framework) runtimes_.forget(*entry->framework);
  entry->set_owner(no_owner());
  unsettle(*entry->key);
  mark_changed(*entry);
}

void Cache::set_runtime(const TrainingRuntime& runtime, bool exists) {
  exists ? runtimes_.set(runtime) : runtimes_.remove(runtime);
  // A TrainJob that has its roles keeps them.
  for (const auto& [key, entry] : assemblies_) {
    if (is_train_job(&entry) && entry.framework->roles.empty())
      set_owner(as_decoded(*entry.framework));
  }
}

void Cache::note_groups(const PodRecord& record) {
  if (!record.pod.spec.common->link || !record.root_owner) return;
  if (record.root_owner->group) changes_.pod_groups.push_back(record.root_owner->id);
  for (const WorkloadKey& lead : record.owner_chain.looked_up) {
    if (const WorkloadEntry* group = find(lead); group && group->group)
      changes_.pod_groups.push_back(group->id);
  }
}

}  // namespace muster::cache
