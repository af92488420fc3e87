#include "scheduler/cache/cache.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "model/overloaded.h"
#include "scheduler/cache/health/pod_issues.h"

namespace muster::cache {
namespace {

// One crash may be no fault of the workload, so it is quarantined only until a standby is up again.
constexpr Duration kFirstQuarantine = std::chrono::minutes(10);

// Whether the object is work, or a record of work, in a namespace that the `--scope-*` flags leave
// to another scheduler. A pod is never out of scope, since it uses capacity whoever schedules it.
bool is_out_of_scope(const dialects::Object& object, const ManagedScope& scope) {
  return scope.is_on() && !scope.covers(metadata_of(object).ns) && is_namespaced_work(object);
}

// A placeholder that somebody has bound uses capacity, and so counts as an ordinary pod.
bool is_unbound_placeholder(const dialects::Pod& pod) {
  return !pod.bound() && pod.spec.labels.find(dialects::kPlaceholderLabel);
}

}  // namespace

Cache::Cache(engine::Engine& engine, const Settings& settings)
    : CacheView({&settings, &pod_store_, &entries_, &resolver_, &owner_index_, &owners_, &devices_,
                 &nodes_, &telemetry_, &queues_, &templates_, &history_, &controller_objects_}),
      engine_(engine),
      settings_(settings),
      pod_store_(ids_),
      entries_(ids_),
      resolver_(settings, entries_),
      owner_index_(settings, resolver_, entries_, pod_store_),
      owners_(entries_, owner_index_, interner_),
      devices_(engine, settings, ids_, pod_store_),
      nodes_(engine, settings, entries_, pod_store_, devices_, interner_),
      telemetry_(engine, settings),
      extender_calls_(engine, settings),
      queues_(engine, settings, entries_, owners_.owned_groups(), nodes_),
      profiles_(settings, entries_, devices_, telemetry_, extender_calls_, interner_),
      pods_(engine, pod_store_, entries_, owner_index_, devices_, profiles_, nodes_.flaky_nodes(),
            interner_),
      templates_(settings, queues_.kueue(), devices_, profiles_, interner_),
      applications_(engine, settings, entries_),
      gangs_(engine, settings, entries_, owners_.owned_groups(), nodes_.health(), queues_,
             templates_, interner_.shapes()),
      history_(engine, settings, entries_),
      builder_(engine, settings, entries_, owners_.owned_groups(), nodes_, queues_.kueue(),
               pods_.resource_quotas(), templates_, history_),
      write_feedback_(entries_, templates_.dry_runs()) {}

Cache::~Cache() = default;

CacheChanges Cache::flush(Time now) {
  CacheChanges changes;

  // 1. Mark the entries that changed queues, freed capacity or the time affect.
  templates_.dry_runs().advance_to(now);
  queues_.recompute();
  applications_.recheck_if_capacity_grew(now);
  entries_.mark_due_dirty(now);

  // 2. Move the pods whose owners have appeared, changed or gone.
  pods_.sync_owners();

  // 3. Update the nodes and pods that changed devices, volumes and claims affect.
  sync_devices();

  // 4. Update the nodes' health, telemetry verdicts and default topology.
  nodes_.sync_health(now);
  changes.telemetry = telemetry_.recompute(now);
  nodes_.sync_default_topology();

  // 5. Give each dirty entry its parent and queue, and split its pods into a gang and children.
  split_gangs(now);
  queues_.sync_forest();

  // 6. Record how far each run has come, which may release the workloads that depend on it.
  for (const WorkloadId id : pods_.touched_workloads())
    history_.sync_run_state(entries_.at(id), now);

  // 7. Build the dirty entries' workloads, and hand them to the engine.
  builder_.rebuild_dirty(now);
  redecorate_for_templates();
  if (nodes_.have_cards_changed()) queues_.sync_forest();
  pods_.sync_resource_quotas();

  // 8. Collect the changes for the controllers.
  pods_.take_changes(changes);
  entries_.take_changes(changes);
  devices_.take_changes(changes);
  nodes_.take_changes(changes);
  queues_.take_changes(changes);
  history_.take_changes(changes);
  controller_objects_.take_changes(changes);
  return changes;
}

// This repeats because a pod's profile may add a selector, which nodes must be matched against, and
// a decorated node may reveal a card size, which profiles depend on.
void Cache::sync_devices() {
  for (bool is_done = false; !is_done;) {
    DeviceCache::Invalidated invalidated = devices_.take_invalidated();
    nodes_.redecorate(invalidated.inventory);
    if (std::exchange(cluster_policies_changed_, false) || invalidated.inventory.all_pods)
      pods_.add_device_users(invalidated.users);
    for (const PodOrWorkloadId user : invalidated.users) pods_.refresh(user);
    devices_.sync_claims();
    is_done = invalidated.empty();
  }
}

void Cache::split_gangs(Time now) {
  gangs_.add_arrivals(owner_index_.take_arrivals(), now);
  pods_.mark_gangs_awaiting_bind();
  gangs_.mark_parents_dirty();
  bool has_split = false;
  for (std::vector<WorkloadId> ids = entries_.dirty(); !ids.empty(); ids = gangs_.take_released()) {
    for (const WorkloadId id : ids) {
      WorkloadEntry& entry = entries_.at(id);
      if (entry.is_application()) applications_.sync(entry, now);
      if (!entry.as_child) owner_index_.resolve_parent(entry);
      queues_.assign_queue(entry);
      has_split |= gangs_.split(entry, now);
    }
  }
  // A split adds children and moves pods, and an entry's queue may depend on its pods.
  if (!has_split) return;
  for (const WorkloadId id : entries_.dirty()) queues_.assign_queue(entries_.at(id));
}

// Template pods may have added selectors. What the decorated nodes then imply for other pods is
// left to the next flush.
void Cache::redecorate_for_templates() { nodes_.redecorate(devices_.inventory().take_changes()); }

Time Cache::next_deadline() const {
  if (devices_.inventory().has_changes()) return Time::min();
  return std::min({entries_.next_deadline(), telemetry_.next_deadline(), nodes_.next_deadline()});
}

void Cache::set(dialects::Object object) {
  if (auto* pod = std::get_if<dialects::Pod>(&object)) return set_pod(std::move(*pod));
  if (is_out_of_scope(object, settings_.scope)) return;
  route(object, true);
  if (as_owner_object(object)) {
    owners_.set(std::move(object));
  } else if (auto* node = std::get_if<dialects::NodeObject>(&object)) {
    nodes_.set_node(std::move(*node));
  } else if (auto* kueue_workload = std::get_if<dialects::KueueWorkload>(&object)) {
    WorkloadKey owner = resolver_.key_of(*kueue_workload);
    queues_.set_workload(std::move(*kueue_workload), std::move(owner));
  }
}

void Cache::remove(const dialects::Object& object) {
  const dialects::ObjectMeta& metadata = metadata_of(object);
  if (std::holds_alternative<dialects::Pod>(object)) {
    controller_objects_.remove_placeholder(metadata);
    return pods_.remove(metadata);
  }
  if (is_out_of_scope(object, settings_.scope)) return;
  route(object, false);
  if (std::holds_alternative<dialects::NodeObject>(object)) {
    nodes_.remove_node(metadata.name);
  } else if (std::holds_alternative<dialects::KueueWorkload>(object)) {
    queues_.remove_workload(metadata.key());
  } else {
    owners_.remove(object);
  }
}

void Cache::set_pod(dialects::Pod pod) {
  if (is_unbound_placeholder(pod)) {
    pods_.remove(pod.metadata);
    controller_objects_.set_placeholder(pod);
  } else {
    controller_objects_.remove_placeholder(pod.metadata);
    pods_.set(std::move(pod));
  }
}

void Cache::route(const dialects::Object& object, bool exists) {
  using namespace dialects;
  devices_.set(object, exists);
  nodes_.set(object, exists);
  queues_.set(object, exists);
  controller_objects_.set(object, exists);
  if (templates_.set_defaults(object, exists)) on_pod_defaults_changed();
  std::visit(Overloaded{
                 [&](const NodeObject& node) { telemetry_.set(node, exists); },
                 [&](const TelemetryPolicy& policy) {
                   cluster_policies_changed_ |= telemetry_.set(policy, exists);
                 },
                 [&](const Namespace& ns) { set_namespace(ns, exists); },
                 [&](const TrainingRuntime& runtime) { owners_.set_runtime(runtime, exists); },
                 [&](const HistoryObject& saved) { history_.set(saved, exists); },
                 [&](const BrakeObject& brake) {
                   set_brake(exists ? brake : BrakeObject{brake.metadata});
                 },
                 [&](const ResourceQuota& quota) {
                   pods_.set_resource_quota(quota, exists);
                   // The quota may have room again for a dry run that it has refused.
                   templates_.dry_runs().retry(quota.metadata.ns);
                 },
                 [&](const PodDisruptionBudget& pdb) {
                   const bool is_usable = exists && pdb.error.empty();
                   engine_.set_disruption_budget(
                       pdb.metadata.key(), is_usable ? std::optional(pdb.budget) : std::nullopt);
                 },
                 [](const auto& /*other*/) {},
             },
             object);
}

// A namespace's labels decide which queues and which webhooks apply in it.
void Cache::set_namespace(const dialects::Namespace& ns, bool exists) {
  const std::string& name = ns.metadata.name;
  engine_.set_namespace(name, exists ? ns.labels : Labels{});
  if (!exists) return;
  entries_.mark_namespace_dirty(name);
  templates_.dry_runs().expire(name);
}

void Cache::set_brake(const dialects::BrakeObject& brake) {
  if (!settings_.own_namespace.empty() && brake.metadata.ns != settings_.own_namespace) return;
  engine::Brake::Quarantine quarantine;
  for (const auto& [name, crashes] : brake.crashes)
    quarantine[name] = crashes.count == 1 ? crashes.last + kFirstQuarantine : kNever;
  engine_.set_brake(brake.pauses, brake.evicted, std::move(quarantine));
  controller_objects_.set_brake(brake);
}

// Only queued entries and those that are split have template pods or take a group's priority class.
void Cache::on_pod_defaults_changed() {
  queues_.mark_queued_dirty();
  for (auto& [key, entry] : entries_) {
    if (entry.gang_state) entries_.mark_dirty(entry);
  }
}

void Cache::set_served(const std::string& type, bool is_served) {
  resolver_.set_served(type, is_served);
}

Workload Cache::preview_workload(dialects::Object owner, Time now) {
  dialects::OwnerObject& object = *as_owner_object(owner);
  object.metadata.created = now;
  const WorkloadKey key = key_of_owner(object);
  WorkloadEntry entry{.key = &key};
  entries_.add_preview(entry);
  owners_.store(entry, std::move(owner));
  queues_.assign_queue_to_preview(entry);
  gangs_.split(entry, now);
  templates_.update_job_template(entry);
  redecorate_for_templates();

  const Blocker nothing{.message = is_ours(entry, settings_)
                                       ? "has no gang to place"
                                       : "names no queue, and no scheduler that Muster answers to"};
  Workload preview = builder_.build(entry, now).value_or(Workload{.blocker = nothing});
  if (entry.template_pod) templates_.release(*entry.template_pod);
  gangs_.clear(entry);
  entries_.erase_preview(entry);
  return preview;
}

void Cache::reselect_quorum(WorkloadId id, const std::vector<int>& avoided) {
  gangs_.reselect_quorum(id, avoided);
}

void Cache::restore_partial_gangs(Time now) {
  for (const auto& [key, entry] : entries_.all()) {
    if (const Time since = partial_gang_since(entry); since != kNever)
      engine_.restore_partial_gang(entry.id, since, now);
  }
}

}  // namespace muster::cache
