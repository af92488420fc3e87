// The assembler's part in queues: their objects, and the Workloads that record their admissions.
#include <absl/strings/ascii.h>

#include "dialects/kueue/stored_pod_sets.h"
#include "model/overloaded.h"
#include "scheduler/cache/cache.h"
#include "scheduler/cache/multikueue.h"
#include "scheduler/cache/queue_binding.h"

namespace muster::cache {
namespace {

using namespace dialects;

WorkloadKey identity_of(const KueueWorkload& workload, const JobKinds& kinds) {
  const ObjectMeta& metadata = workload.metadata;
  if (workload.of_group) return {metadata.ns, metadata.name, WorkloadKey::Kind::PodGroup};
  const OwnerReference owner = workload.owners.empty() ? OwnerReference{} : workload.owners[0];
  constexpr std::array<std::string_view, 7> kRead = {
      kJobOwner,         "Pod",       kPodGroupType, kCompositeType, kCoschedulingType,
      kVolcanoGroupType, kPodGangType};
  if (std::ranges::count(kRead, owner.kind) > 0 || kinds.find(owner.kind))
    return WorkloadKey::of(metadata.ns, owner.name, owner.kind);
  return {metadata.ns, metadata.name, WorkloadKey::Kind::Workload};
}

// A Job's pods are created with their flavor's labels, and a webhook may leave such pods alone.
Labels likely_selector(const WorkloadEntry& entry, const dialects::KueueQueues& book) {
  if (!entry.job || entry.recorded_admission()) return {};
  const auto local = book.local_queues.find(entry.key->ns + '/' + entry.queue);
  if (local == book.local_queues.end()) return {};
  const auto queue = book.cluster_queues.find(local->second.spec.cluster_queue);
  if (queue == book.cluster_queues.end()) return {};
  for (const ResourceGroup& group : queue->second.spec.quota.groups) {
    for (const std::string& name : group.flavors) {
      const auto flavor = book.flavors.find(name);
      if (flavor == book.flavors.end()) continue;
      const Labels& labels = flavor->second.flavor.node_labels;
      if (labels != Labels{} && entry.job->pods.shape->node_rules.may_select(labels)) return labels;
    }
  }
  return {};
}

// Kueue writes a role's name in lower case.
void match_pod_sets(WorkloadEntry& entry) {
  if (!entry.kueue_workload || !entry.framework) return;
  KueueWorkload& record =
      entry.kueue_workloads[entry.kueue_workload - entry.kueue_workloads.data()];
  const std::vector<Role>& roles = entry.framework->roles;
  for (const Role& role : roles) {
    const std::string stored = absl::AsciiStrToLower(role.name);
    if (stored != role.name && std::ranges::count(roles, stored, &Role::name) == 0 &&
        std::ranges::count(record.pod_sets, stored, &PodSetSpec::name) > 0)
      rename_pod_set(record, stored, role.name);
  }
}

}  // namespace

void Cache::set_record(KueueWorkload workload) {
  const std::string key = workload.metadata.key();
  remove_record(key);
  WorkloadEntry& entry = assembly_for(identity_of(workload, kinds_));
  entry.kueue_workload = nullptr;
  entry.kueue_workloads.push_back(std::move(workload));
  assemblies_by_record_[key] = &entry;
  mark_changed(entry);
}

void Cache::remove_record(const std::string& key) {
  const auto entry = assemblies_by_record_.extract(key);
  if (!entry) return;
  WorkloadEntry& assembly = *entry.mapped();
  assembly.kueue_workload = nullptr;
  std::erase_if(assembly.kueue_workloads,
                [&](const KueueWorkload& one) { return one.metadata.key() == key; });
  mark_changed(assembly);
}

void Cache::set_policy(const Object& object, bool exists) {
  const ObjectMeta& metadata = metadata_of(object);
  const auto set_class = [&](const auto& known) {
    exists ? pod_defaults_.set(known) : pod_defaults_.remove(known);
    dry_run_cache_.expire(metadata.ns);
    mark_queued();
    for (auto& [key, entry] : assemblies_) {
      if (entry.gang_state) mark_changed(entry);
    }
  };
  std::visit(
      Overloaded{
          [&](const PriorityClass& known) { set_class(known); },
          [&](const RuntimeClass& known) { set_class(known); },
          [&](const LimitRange& known) { set_class(known); },
          [&](const WorkloadPriorityClass&) { mark_queued(); },
          [&](const ResourceQuota& quota) {
            if (exists ? resource_quota_cache_.set(quota) : resource_quota_cache_.remove(metadata))
              recount_caps(metadata.ns);
            // Its status may show room for a dry run that it has refused.
            dry_run_cache_.retry(metadata.ns);
          },
          [&](const PodDisruptionBudget& known) {
            const bool usable = exists && known.error.empty();
            engine_.set_disruption_budget(metadata.key(),
                                          usable ? std::optional(known.budget) : std::nullopt);
          },
          [&](const LocalQueue& queue) {
            exists
                ? engine_.decayed_usage().open(metadata.key(), queue.spec.weight, queue.past_usage)
                : engine_.decayed_usage().close(metadata.key());
          },
          [](const auto& /*the book's alone*/) {},
      },
      object);
}

// One crash may be no fault of the workload, so that only keeps it away until a standby is up
// again.
void Cache::set_brake(const BrakeObject& brake) {
  constexpr Duration kFirstBan = std::chrono::minutes(10);
  if (!settings_.own_namespace.empty() && brake.metadata.ns != settings_.own_namespace) return;
  engine::Brake::Quarantine bans;
  for (const auto& [name, crashes] : brake.crashes)
    bans[name] = crashes.count == 1 ? crashes.last + kFirstBan : kNever;
  engine_.set_brake(brake.pauses, brake.evicted, std::move(bans));
  controller_objects_.brake = brake;
}

void Cache::recount_caps(const std::string& ns) {
  resource_quota_cache_.reset_usage(ns);
  for (const auto& [id, record] : pods_) {
    if (record.pod.metadata.ns == ns) resource_quota_cache_.count(record.pod, 1);
  }
  mark_namespace(ns);
}

void Cache::mark_queued() {
  for (const auto& [queue, members] : queued_) {
    for (const WorkloadId id : members) mark_changed(*assemblies_by_id_.at(id));
  }
}

void Cache::follow_queues() {
  forest_changed_ |= book_.recompute();
  for (const std::string& key : book_.take_rerouted()) {
    const size_t slash = key.find('/');
    if (key.substr(slash + 1) == kDefaultQueue || key.substr(slash + 1) == dialects::kElasticQueue)
      mark_namespace(key.substr(0, slash));
    if (!queued_.contains(key)) continue;
    for (const WorkloadId id : queued_[key]) mark_changed(*assemblies_by_id_.at(id));
  }
}

void Cache::file_under_queue(WorkloadEntry& entry) {
  const std::string before = entry.queue;
  find_queue(entry, book_, settings_);
  match_pod_sets(entry);
  update_dispatch_flags(entry, book_, settings_);
  find_tenant(entry);
  if (entry.queue == before) return;
  const std::string prefix = entry.key->ns + '/';
  if (!before.empty()) {
    queued_[prefix + before].erase(entry.id);
    if (queued_[prefix + before].empty()) queued_.erase(prefix + before);
  }
  if (!entry.queue.empty()) queued_[prefix + entry.queue].insert(entry.id);
}

void Cache::cast_mould(WorkloadEntry& entry) {
  if (entry.template_pod) forget_user(*entry.template_pod);
  if (!entry.job || (entry.queue.empty() && !entry.is_draft) || entry.job->ended())
    return entry.template_pod.reset();
  if (!entry.template_pod) entry.template_pod = std::make_unique<PodRecord>();
  shape_mould(*entry.template_pod, entry.job->new_pod(), entry, {}, entry.job->parallelism);
}

void Cache::shape_mould(PodRecord& template_pod, Pod pod, WorkloadEntry& owner,
                        const std::string& role, int pods) {
  pod_defaults_.apply(pod.spec, pod.metadata.ns);
  const ShapeRef written = pod.spec.shape;
  // A driver's own role is a real pod.
  const bool is_real =
      owner.framework && owner.framework->is_driver() && role == owner.framework->roles[0].name;
  if (owner.has_templates_in_use() && !is_real) {
    dry_run_cache_.mutate(
        pod, {owner.is_draft ? WorkloadId::None : owner.id, role,
              owner.owner_object()->endpoint.api_version(), likely_selector(owner, book_),
              owner.job && owner.recorded_admission()});
  }
  // An operator's webhook would take a dry run with this label for one of its own pods.
  if (owner.framework) owner.framework->add_name_label(pod);
  for (const auto& [resource, amount] : pod.spec.shape->requests) {
    if (written->requests[resource] == 0 &&
        std::ranges::count(owner.injected_resources, resource) == 0)
      owner.injected_resources.push_back(resource);
  }
  interner_.share(pod, template_pod.pod);
  template_pod.pod = std::move(pod);
  template_pod.template_of = owner.id;
  template_pod.template_count = pods;
  volume_claim_cache_.add_user(template_pod.user(), template_pod.pod);
  resource_claim_cache_.count_users(template_pod.pod, pods);
  derive(template_pod);
  // Its volumes and its claims are the worker's to have.
  if (owner.is_dispatched && template_pod.pod.spec.common->error.empty()) template_pod.blocker = {};
}

}  // namespace muster::cache
