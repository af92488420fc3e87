#include "scheduler/cache/queue_binding.h"

#include <algorithm>

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "scheduler/cache/blockers.h"
#include "scheduler/cache/multikueue.h"
#include "scheduler/cache/workload_progress.h"
#include "scheduler/cache/workloads.h"

namespace muster::cache {
namespace {

using dialects::KueueWorkload;
using BindMode = QueueBinding::BindMode;

// Whether one of the pods that own a bare group's Workload still exists. The garbage collector
// deletes the Workload after the last of them.
bool has_an_owner(const KueueWorkload& workload, const WorkloadEntry& entry) {
  absl::flat_hash_set<std::string_view> uids;
  for (const auto& [id, record] : entry.pods) uids.insert(record->pod.metadata.uid);
  return workload.owners.empty() || std::ranges::any_of(workload.owners, [&](const auto& owner) {
           return owner.uid.empty() || uids.contains(owner.uid);
         });
}

// A Workload that was created for an earlier object of the same name does not belong to the entry.
bool is_kueue_workload_of(const KueueWorkload& workload, const WorkloadEntry& entry) {
  const auto owned_by = [&](const dialects::ObjectMeta& owner) {
    const std::string& uid = workload.owners[0].uid;
    return uid == owner.uid || uid.empty();
  };
  if (has_unknown_owner(entry)) return true;
  if (entry.is_part) return false;
  if (entry.is_group()) {
    return !entry.pods.empty() && !(workload.finished() && entry.has_live_pods()) &&
           (workload.of_group ? has_an_owner(workload, entry) : owned_by(*entry.metadata()));
  }
  const bool has_object =
      entry.owner_object() || (entry.key->kind == WorkloadKey::Kind::Pod && !entry.pods.empty());
  return has_object && owned_by(*entry.metadata());
}

BindMode bind_mode_of(const WorkloadEntry& entry, const Settings& settings) {
  if (entry.is_dispatched) return BindMode::Remote;
  const WorkloadOwner& owner = *entry.owner;
  if (owner.traits().edits_template) {
    if (owner.names_scheduler(settings)) return BindMode::Bound;
    // Another scheduler's pods can be handed over only if the template has a gate, or can get one.
    const bool is_gated = owner.is_suspended() || owner.roles()[0].pods.common->has_admission_gate;
    return is_gated ? BindMode::HandedOver : BindMode::None;
  }
  // A framework's pods may be given their scheduler name only when they are created.
  const bool has_templates = owner.traits().has_templates;
  BindMode bind_mode = has_templates && !entry.has_live_pods() ? BindMode::Bound : BindMode::None;
  for (const auto& [id, record] : entry.pods) {
    if (!record->is_managed || (has_templates && !record->pod.live())) continue;
    if (!settings.is_own_scheduler_name(record->pod.spec.common->scheduler))
      return BindMode::HandedOver;
    bind_mode = BindMode::Bound;
  }
  return bind_mode;
}

std::optional<Blocker> blocker_of(const dialects::QueueRequest& queue_request,
                                  const KueueWorkload* kueue_workload) {
  using enum Blocker::Kind;
  if (!queue_request.error.empty()) return Blocker{Invalid, queue_request.error};
  if (!queue_request.unsupported.empty()) {
    return Blocker{Invalid, fmt::format("Muster does not honour {}", queue_request.unsupported)};
  }
  if (!queue_request.gates.empty())
    return Blocker{Held, "is held by the admission gate " + queue_request.gates};
  if (!kueue_workload) return std::nullopt;
  if (!kueue_workload->error.empty())
    return Blocker{Invalid, "its Workload cannot be read: " + kueue_workload->error};
  if (!kueue_workload->ignored_fields.empty()) {
    return Blocker{Invalid,
                   "Muster does not honour its Workload's " + kueue_workload->ignored_fields[0]};
  }
  const dialects::Condition* evicted = kueue_workload->status.conditions.find("Evicted");
  const std::string cause = evicted && evicted->is_true ? ": it " + evicted->message : "";
  if (!kueue_workload->spec.active) return Blocker{Held, "is deactivated" + cause};
  if (kueue_workload->status.requeue_at) return Blocker{Held, "waits to be tried again" + cause};
  return std::nullopt;
}

void apply_kueue_workload(const WorkloadEntry& entry, const Settings& settings,
                          Workload& workload) {
  const KueueWorkload& kueue_workload = *entry.kueue_workload;
  const dialects::WorkloadStatus& status = kueue_workload.status;
  QueueBinding& queue_binding = workload.queue_binding.edit();
  workload.priority = kueue_workload.spec.priority;
  queue_binding.workload_uid = kueue_workload.metadata.uid;
  if (status.admission && !entry.recorded_admission()) return;
  queue_binding.admission = status.admission;
  if (entry.gang_state) queue_binding.reclaimable = status.reclaimable;
  queue_binding.may_start = kueue_workload.admitted() && !kueue_workload.evicted();
  queue_binding.evicted = status.admission && kueue_workload.evicted();
  // A workload that was evicted for its own failure goes to the back of the queue. A preempted
  // workload keeps its place.
  const dialects::Condition* evicted = status.conditions.find("Evicted");
  if (kueue_workload.evicted() &&
      (evicted->reason == "AdmissionCheck" ||
       (evicted->reason == "PodsReadyTimeout" && !settings.readiness.keeps_place))) {
    workload.created = evicted->since;
  }
  if (!status.admission) return;
  queue_binding.queue = status.admission->queue;
  if (status.admission->pod_sets.size() != 1 || !workload.root.children.empty()) return;
  const PodSetAssignment& only = status.admission->pod_sets[0];
  workload.root.name = only.pod_set;
  if (only.pods < std::ssize(workload.root.members)) workload.root.members.resize(only.pods);
}

// Whether work that names no queue may be put in one. Work that has begun to run may not.
bool may_get_default_queue(const WorkloadEntry& entry, const Settings& settings) {
  const auto is_bound = [](const auto& item) { return item.second->pod.bound(); };
  return entry.owner->may_get_default_queue(settings) && names_scheduler(entry, settings) &&
         std::ranges::none_of(entry.pods, is_bound);
}

// What each pod that the owner has yet to create will use of the namespace's ResourceQuotas.
std::vector<ResourceQuotaUse> resource_quota_uses(const WorkloadEntry& entry,
                                                  const ResourceQuotaCache& resource_quotas) {
  const std::string& ns = entry.key->ns;
  if (entry.template_pod) return resource_quotas.uses(ns, entry.template_pod->pod.spec);
  std::vector<ResourceQuotaUse> uses;
  if (!entry.gang_state || !entry.gang_state->framework) return uses;
  for (const auto& [name, role_state] : entry.gang_state->roles) {
    for (ResourceQuotaUse& use : resource_quotas.uses(ns, role_state.template_pod.pod.spec)) {
      use.pod_set = name;
      uses.push_back(std::move(use));
    }
  }
  return uses;
}

}  // namespace

void find_queue(WorkloadEntry& entry, const dialects::KueueQueues& queues,
                const Settings& settings) {
  // An increment needs a Kueue Workload only if its queue has admission checks, which act on
  // Workloads.
  entry.skips_kueue_workload =
      entry.adds_to_gang() &&
      queues.route(entry.key->ns, entry.as_child->queue_request.queue).checks.empty();
  const auto kueue_workload =
      std::ranges::find_if(entry.kueue_workloads, [&](const KueueWorkload& workload) {
        return !entry.skips_kueue_workload && is_kueue_workload_of(workload, entry);
      });
  entry.kueue_workload = kueue_workload == entry.kueue_workloads.end() ? nullptr : &*kueue_workload;
  const dialects::QueueRequest* queue_request = entry.queue_request();
  entry.queue = queue_request ? queue_request->queue : "";
  if (entry.queue.empty()) entry.queue = entry.owners_queue;
  if (entry.is_part) entry.queue.clear();
  if (entry.queue.empty() && entry.kueue_workload) entry.queue = entry.kueue_workload->spec.queue;
  entry.needs_queue = false;
  if (!entry.queue.empty() || !queue_request || entry.is_part) return;
  if (entry.adds_to_gang()) return;

  const dialects::UnlabelledPolicy rule = queues.unlabelled_policy(entry.key->ns);
  const bool is_elastic = queues.has_elastic_quota(entry.key->ns);
  if ((rule == dialects::UnlabelledPolicy::Unmanaged && !is_elastic) ||
      !may_get_default_queue(entry, settings))
    return;
  const bool has_default = rule == dialects::UnlabelledPolicy::DefaultQueue;
  // A YuniKorn application has no object that could own a Kueue Workload.
  entry.needs_queue = entry.is_application() || (!has_default && !is_elastic);
  if (!entry.needs_queue)
    entry.queue = has_default ? dialects::kDefaultQueue : dialects::kElasticQueue;
}

// Kueue applies the default class only to work created after the class, so older work keeps its
// priority.
std::string priority_class_of(const WorkloadEntry& entry, const dialects::KueueQueues& queues) {
  const dialects::QueueRequest* queue_request = entry.queue_request();
  if (!queue_request) return {};
  const auto default_class = queues.priorities.find("default");
  if (!queue_request->priority_class.empty() || default_class == queues.priorities.end() ||
      entry.queue == dialects::kElasticQueue)
    return queue_request->priority_class;
  const bool is_older = entry.kueue_workload && entry.metadata() &&
                        entry.metadata()->created < default_class->second.metadata.created;
  return is_older ? "" : default_class->first;
}

void bind_to_queue(const WorkloadEntry& entry, const dialects::KueueQueues& queues,
                   const ResourceQuotaCache& resource_quotas, const Settings& settings,
                   Workload& workload) {
  const std::string& ns = entry.key->ns;
  const dialects::QueueRoute route = queues.route(ns, entry.queue);
  QueueBinding& queue_binding = workload.queue_binding.edit();
  queue_binding = {route.cluster_queue, ns + '/' + entry.queue, bind_mode_of(entry, settings)};
  queue_binding.waived = entry.owner->waived_resources(entry);
  if (entry.template_pod) queue_binding.min_pods = entry.owner->traits().min_pods;
  queue_binding.resource_quotas = resource_quota_uses(entry, resource_quotas);
  if (entry.kueue_workload) apply_kueue_workload(entry, settings, workload);
  if (entry.skips_kueue_workload) {
    queue_binding.has_no_workload_object = queue_binding.may_start = true;
    queue_binding.evicted = route.cluster_stop == dialects::StopPolicy::HoldAndDrain ||
                            route.local_stop == dialects::StopPolicy::HoldAndDrain;
  }
  if (entry.owner->traits().edits_template && queue_binding.may_start &&
      entry.kueue_workload->pod_sets.size() == 1)
    queue_binding.original_shape = entry.kueue_workload->pod_sets[0].pods.shape;
  queue_binding.may_start = queue_binding.may_start && !outgrows_kueue_workload(entry, workload) &&
                            !has_lost_all_pods(entry);

  const dialects::QueueRequest queue_request =
      entry.queue_request() ? *entry.queue_request() : dialects::QueueRequest{};
  std::optional<Blocker> blocker =
      route.blocker ? route.blocker : blocker_of(queue_request, entry.kueue_workload);
  if (const auto known = queues.priorities.find(priority_class_of(entry, queues));
      known != queues.priorities.end()) {
    workload.priority = known->second.value;
  } else if (!queue_request.priority_class.empty() && !blocker) {
    blocker = {
        Blocker::Kind::Misconfigured,
        fmt::format("its WorkloadPriorityClass {} does not exist", queue_request.priority_class)};
  }
  if (!blocker) blocker = dispatch_blocker(entry);
  if (entry.is_dispatched) leave_placement_to_worker(workload);
  if (blocker && !queue_binding.admission) block_first(workload, std::move(*blocker));
}

// Increments are evicted with their gang, so the pods of child workloads protect the gang too.
void apply_protection(const WorkloadEntry& entry, Workload& workload) {
  const auto apply = [&](const auto& records) {
    for (const auto& [id, record] : records) {
      if (record->pod.ended()) continue;
      const dialects::PodCommon& common = *record->pod.spec.common;
      workload.evictable &= common.preemptable;
      workload.timing.restartable &= record->pod.do_not_disrupt_until() == Time{};
      if (common.queue_annotations)
        workload.timing.protection =
            std::max(workload.timing.protection, common.queue_annotations->protection);
    }
  };
  if (const dialects::OwnerObject* owner = entry.owner_object())
    workload.evictable &= owner->preemptable;
  apply(entry.pods);
  apply(entry.child_pods);
}

void apply_queue_placement(const WorkloadEntry& entry, Workload& workload) {
  const dialects::QueuePlacement& queue_placement = *entry.queue_placement;
  if (queue_placement.blocker) block_first(workload, *queue_placement.blocker);
  if (queue_placement.queue.empty()) workload.preempts &= queue_placement.preempts;
  if (!queue_placement.has_priority) workload.priority = 0;
  if (queue_placement.waiting_time)
    workload.timing.due = workload.created + *queue_placement.waiting_time;
  if (queue_placement.queue.empty()) return;
  QueueBinding& queue_binding = workload.queue_binding.edit();
  queue_binding = {.queue = queue_placement.queue,
                   .usage_limits = queue_placement.limits,
                   .has_no_workload_object = true,
                   .may_start = true};
  if (queue_placement.orders_child_workloads)
    queue_binding.usage_limits.all[0].orders_by_share = entry.as_child != nullptr;
}

}  // namespace muster::cache
