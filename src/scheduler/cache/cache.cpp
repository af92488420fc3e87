#include "scheduler/cache/cache.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "model/overloaded.h"
#include "scheduler/cache/queue_binding.h"
#include "scheduler/cache/scope_filter.h"
#include "scheduler/cache/workloads.h"

namespace muster::cache {
namespace {

using dialects::Pod;

// Most changes to a pod, its bind among them, leave its workload as it is.
bool same_member(const Pod& left, const Pod& right) {
  const auto state = [](const Pod& pod) {
    return std::tuple(pod.live(), pod.ended(), pod.phase == dialects::Phase::Succeeded,
                      pod.rejected, pod.has_unhealthy_device, pod.cannot_start());
  };
  const auto ties = [](const Pod& pod) {
    const dialects::PodCommon& common = *pod.spec.common;
    return std::tie(pod.completion_index, pod.owner, pod.membership, pod.queue_request,
                    pod.handed_node, pod.executors, common.priority, common.network,
                    common.scheduler, common.has_admission_gate, common.timing_options,
                    common.deadline, common.link, common.queue_annotations, common.preemptable,
                    common.do_not_disrupt);
  };
  return state(left) == state(right) && ties(left) == ties(right);
}

Time deadline_of(const Pod& pod) {
  if (pod.started == kNever || !pod.spec.common->deadline) return kNever;
  return pod.started + *pod.spec.common->deadline + pod.spec.common->grace_period;
}

// A pod on its way out stays in its workload, though it be orphaned or lose its group's label.
void keep_ties(const Pod& before, Pod& after) {
  if (before.owner) after.owner = before.owner;
  if (before.spec.common->link) after.spec.common.edit().link = before.spec.common->link;
  if (before.spec.common->queue_annotations)
    after.spec.common.edit().queue_annotations = before.spec.common->queue_annotations;
}

}  // namespace

Cache::Cache(engine::Engine& engine, const Settings& settings)
    : engine_(engine), settings_(settings), kinds_(settings), book_(settings) {
  for (const auto& kind : kinds_) {
    if (kind->found_by_label) found_by_label_.push_back(kind.get());
  }
}

Cache::~Cache() = default;

void Cache::set(dialects::Object object) {
  using namespace dialects;
  if (is_out_of_scope(object, settings_.scope)) return;
  scaling_objects_.set(object, true);
  if (set_for_devices(object, true)) return;
  if (as_owner_object(object)) return set_owner(std::move(object));
  if (set_for_tenants(object, true)) return;
  book_.set(object);
  std::visit(
      Overloaded{
          [&](Pod& pod) {
            if (!set_placeholder(pod, true)) set_pod(std::move(pod));
          },
          [&](TrainingRuntime& runtime) { set_runtime(runtime, true); },
          [&](NodeObject& node) { set_node(std::move(node), true); },
          [&](TopologyObject& topology) { set_topology(std::move(topology), true); },
          [&](const TelemetryPolicy& policy) { rederives_all_ |= telemetry_.set(policy, true); },
          [&](Namespace& ns) {
            engine_.set_namespace(ns.metadata.name, ns.labels);
            mark_namespace(ns.metadata.name);
            dry_run_cache_.expire(ns.metadata.name);
          },
          [&](KueueWorkload& workload) { set_record(std::move(workload)); },
          [&](const HistoryObject& history) { set_history(history, true); },
          [&](const BrakeObject& brake) { set_brake(brake); },
          [&](const auto& /*policy*/) { set_policy(object, true); },
      },
      object);
}

void Cache::remove(const dialects::Object& object) {
  using namespace dialects;
  const ObjectMeta& metadata = metadata_of(object);
  if (is_out_of_scope(object, settings_.scope)) return;
  scaling_objects_.set(object, false);
  if (set_for_devices(object, false) || set_for_tenants(object, false)) return;
  book_.remove(object);
  std::visit(
      Overloaded{
          [&](const Pod& pod) {
            set_placeholder(pod, false);
            remove_pod(metadata);
          },
          [&](const TrainingRuntime& runtime) { set_runtime(runtime, false); },
          [&](const Job& job) { remove_owner(job); },
          [&](const FrameworkJob& framework) { remove_owner(framework); },
          [&](const PodGroup& group) { remove_owner(group); },
          [&](const NodeObject& node) { set_node(node, false); },
          [&](const TopologyObject& topology) { set_topology(topology, false); },
          [&](const TelemetryPolicy& policy) { rederives_all_ |= telemetry_.set(policy, false); },
          [&](const Namespace&) { engine_.set_namespace(metadata.name, {}); },
          [&](const HistoryObject& history) { set_history(history, false); },
          [&](const BrakeObject&) { set_brake({metadata}); },
          [&](const KueueWorkload&) { remove_record(metadata.key()); },
          [&](const auto& /*policy*/) { set_policy(object, false); },
      },
      object);
}

// Returns whether the pod is one. If somebody has bound it, it takes room as any other does.
bool Cache::set_placeholder(const Pod& pod, bool exists) {
  if (!exists || pod.bound() || !pod.spec.labels.find(dialects::kPlaceholderLabel)) {
    changes_.placeholders |= !controller_objects_.placeholders.empty() &&
                             controller_objects_.placeholders.erase(pod.metadata.key()) > 0;
    return false;
  }
  remove_pod(pod.metadata);
  controller_objects_.placeholders[pod.metadata.key()] = {pod.metadata,
                                                          pod.condition->reason == "Unschedulable"};
  changes_.placeholders = true;
  dry_run_cache_.record_placeholder(pod.spec);
  return true;
}

void Cache::set_pod(Pod pod) {
  PodRecord* known = pods_.find(PodStore::name_of(pod.metadata));
  const bool added = !known || known->pod.metadata.uid != pod.metadata.uid;
  if (known && added) remove_pod(pod.metadata);
  PodRecord& record = added ? pods_.add(PodId{++last_id_}, pod.metadata) : *known;

  settle_phase(added ? nullptr : &record.pod, pod);
  if (record.root_owner && !pod.live()) keep_ties(record.pod, pod);
  const bool was_nominated = static_cast<bool>(record.pod.nominated_node);
  const bool moves = added || !same_member(record.pod, pod);
  if (!added) flaky_node_detector_.on_pod_update(record, pod);
  const bool loses_readiness = record.pod.ready && !pod.ready;
  record.has_lost_readiness = loses_readiness || (record.has_lost_readiness && !pod.ready);
  if (loses_readiness && record.entry && !record.entry->child_pods.empty())
    mark_changed(*record.entry);
  count_waiting(record, -1);
  WorkloadEntry* former_home = record.root_owner;
  if (moves) leave(record);
  volume_claim_cache_.remove_user(record.id, record.pod);
  resource_claim_cache_.count_users(record.pod, -1);
  if (!added) resource_quota_cache_.count(record.pod, -1);
  if (record.pod.unallocated_vgpus || pod.unallocated_vgpus)
    changes_.vgpu_pods.push_back(record.id);
  if (pod.spec.common->intel_plugin != dialects::IntelPlugin::None && pod.live() && pod.bound())
    inventory_.set_intel_plugin(pod.spec.node, pod.spec.common->intel_plugin);
  interner_.share(pod, record.pod);
  record.pod = std::move(pod);
  volume_claim_cache_.add_user(record.id, record.pod);
  resource_claim_cache_.count_users(record.pod, 1);
  resource_quota_cache_.count(record.pod, 1);
  if (moves) enrol(record, former_home);
  count_waiting(record, 1);
  if (record.entry) changes_.pods.push_back(record.id);
  note_groups(record);

  derive(record);
  touch_claims(record);
  occupy(record, was_nominated);
}

void Cache::remove_pod(const dialects::ObjectMeta& pod) {
  PodRecord* known = pods_.find(PodStore::name_of(pod));
  if (!known) return;
  PodRecord& record = *known;
  const PodId id = record.id;
  WorkloadEntry* entry = record.entry;
  if (entry) changes_.pods.push_back(id);
  if (record.pod.unallocated_vgpus) changes_.vgpu_pods.push_back(id);
  if (entry) record.root_owner->record_collected(record.pod);
  note_groups(record);
  count_waiting(record, -1);
  leave(record);
  if (entry && entry->is_increment()) entry = assemblies_by_id_.at(entry->as_child->parent);
  forget_user(record);
  resource_quota_cache_.count(record.pod, -1);
  engine_.remove_assigned_pod(id);
  PodRecord last = pods_.take(record);
  if (entry && entry->is_group() && !entry->framework && last.rank && !last.is_of_past_run) {
    last.pod.metadata.deleting = true;
    entry->deleted_pods.push_back(std::move(last));
  }
}

// The engine goes by the address of a profile, so one that has not changed is kept.
void Cache::derive(PodRecord& record) {
  const Pod& pod = record.pod;
  PodProfile profile{pod.spec.shape, pod.metadata.ns, pod.spec.labels};
  std::optional<Blocker> blocker = constrain(record, profile);
  if (const auto folded = dialects::fold_exclusive_terms(profile))
    profile.shape = interner_.shapes().intern(*folded);
  // A gate's owner can lift it only from a pod that exists, so it does not hold a template back.
  if (!pod.spec.common->gates.empty() && !pod.metadata.uid.empty()) {
    blocker = {Blocker::Kind::Held, "is held by the scheduling gate " + pod.spec.common->gates[0]};
  }
  if (!pod.spec.common->error.empty()) blocker = {Blocker::Kind::Invalid, pod.spec.common->error};
  if (record.entry && !record.is_managed && !blocker) {
    blocker = {Blocker::Kind::Held, "is left to the scheduler " + pod.spec.common->scheduler};
  }
  if (pod.bound()) blocker.reset();

  const bool same_profile = record.profile && *record.profile == profile;
  CopyOnWrite<Blocker> copy_on_write = CopyOnWrite<Blocker>::from_optional(std::move(blocker));
  if (same_profile && copy_on_write == record.blocker) return;
  if (!same_profile) record.profile = std::make_shared<PodProfile>(std::move(profile));
  record.blocker = std::move(copy_on_write);
  if (!record.entry || record.is_arriving) return;
  mark_changed(*record.entry);
  mark_changed(*record.root_owner);
}

// A waiting pod of ours is left alone: its slot, if it has one, is the engine's own doing.
void Cache::occupy(const PodRecord& record, bool was_nominated) {
  using State = AssignedPod::State;
  const Pod& pod = record.pod;
  const bool handed = record.is_managed && pod.live() && !pod.handed_node.empty();
  if ((pod.bound() && !pod.ended()) || handed) {
    const State state = pod.metadata.deleting ? State::Terminating : State::Bound;
    engine_.set_assigned_pod(
        record.id, {pod.bound() ? pod.spec.node : pod.handed_node, record.profile, state, 0,
                    pod.spec.common->grace_period, pod.started, deadline_of(pod),
                    pod.is_node_local(), pod.backfilled, grants_of(record), pod.is_service()});
  } else if (!record.is_managed && pod.live() && pod.nominated_node) {
    engine_.set_assigned_pod(record.id, {*pod.nominated_node, record.profile, State::Nominated,
                                         pod.spec.common->priority.value_or(0)});
  } else if (pod.ended() || !pod.handed_node.empty() || (was_nominated && !record.is_managed)) {
    engine_.remove_assigned_pod(record.id);
  }
}

void Cache::count_waiting(const PodRecord& record, int sign) {
  if (!record.waiting()) return;
  record.entry->waiting_pods += sign;
  waiting_pods_ += sign;
}

WorkloadEntry& Cache::assembly_for(WorkloadKey key) {
  const auto [entry, added] = assemblies_.try_emplace(std::move(key));
  WorkloadEntry& assembly = entry->second;
  if (added) {
    assembly.key = &entry->first;
    assembly.id = WorkloadId{++last_id_};
    assemblies_by_id_.emplace(assembly.id, &assembly);
  }
  return assembly;
}

void Cache::mark_changed(WorkloadEntry& entry) {
  if (!std::exchange(entry.is_dirty, true)) changes_.workloads.push_back(entry.id);
}

void Cache::mark_all(const std::vector<WorkloadId>& workloads) {
  for (const WorkloadId id : workloads) mark_changed(*assemblies_by_id_.at(id));
}

void Cache::mark_namespace(const std::string& ns) {
  for (auto entry = assemblies_.lower_bound({ns, ""});
       entry != assemblies_.end() && entry->first.ns == ns; ++entry) {
    mark_changed(entry->second);
  }
}

CacheChanges Cache::flush(Time now) {
  dry_run_cache_.advance_to(now);
  follow_queues();
  if (hyper_nodes_.recompute() || changes_.queue_sources) mark_tenants();
  if (std::exchange(gains_, engine_.capacity_revision()) != engine_.capacity_revision()) {
    constexpr Duration kLookAgain = std::chrono::seconds(10);
    for (const WorkloadId id : untimed_) alarms_.set_no_later_than(id, now + kLookAgain);
  }
  while (const std::optional<WorkloadId> id = alarms_.take_due(now)) mark_all({*id});
  resettle();
  settle_devices();
  settle_nodes(now);
  cast_changed(now);
  plant_queues();
  for (const WorkloadId id : list_touched()) follow_course(*assemblies_by_id_.at(id), now);
  rebuild_changed(now);
  // The moulds may have asked for new traits, or for cards whose size the flavors must know.
  furnish_for_moulds();
  if (cards_changed_) plant_queues();
  resource_quota_cache_.sync_to(engine_);
  changes_.touched = list_touched();
  changes_.histories = history_store_.take_unsaved();
  return std::exchange(changes_, {});
}

// Increments go last, since they take the terms of their gangs.
void Cache::rebuild_changed(Time now) {
  std::ranges::stable_partition(
      changes_.workloads, [&](WorkloadId id) { return !assemblies_by_id_.at(id)->is_increment(); });
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
  for (size_t next = 0; next < changes_.workloads.size(); ++next) {
    const WorkloadId id = changes_.workloads[next];
    WorkloadEntry& entry = *assemblies_by_id_.at(id);
    cast_mould(entry);
    rebuild(entry, now);
    entry.is_dirty = false;
    if (!entry.has_templates_in_use()) dry_run_cache_.forget(id);
    if (entry.owner_object() || !entry.pods.empty() || !entry.kueue_workloads.empty()) continue;
    alarms_.erase(id);
    flaky_node_detector_.forget(id);
    assemblies_by_id_.erase(id);
    assemblies_.erase(assemblies_.find(*entry.key));
  }
}

std::vector<WorkloadId> Cache::list_touched() const {
  std::vector<WorkloadId> touched = changes_.workloads;
  std::ranges::copy(changes_.touched, std::back_inserter(touched));
  for (const PodId id : changes_.pods) {
    const PodRecord* record = pod(id);
    if (!record || !record->entry) continue;
    touched.push_back(record->entry->id);
    if (record->entry->is_single_pod_child() && !record->entry->is_increment())
      touched.push_back(record->entry->as_child->parent);
  }
  std::ranges::sort(touched);
  touched.erase(std::ranges::unique(touched).begin(), touched.end());
  return touched;
}

bool Cache::is_ours(const WorkloadEntry& entry) const {
  if (entry.is_part || (entry.job && !entry.job->membership.group.empty())) return false;
  return !entry.queue.empty() ||
         (entry.queue_placement && entry.queue_placement->admits_before_pods) ||
         names_scheduler(entry, settings_);
}

void Cache::rebuild(WorkloadEntry& entry, Time now) {
  // What is made again under its name inherits no room and no quota.
  if (const dialects::OwnerObject* own = entry.owner_object();
      own && own->metadata.uid != entry.owner_uid_in_engine &&
      !std::exchange(entry.owner_uid_in_engine, own->metadata.uid).empty()) {
    engine_.remove_workload(entry.id);
    entry.failed_write = {};
  }
  std::optional<Workload> workload = compose(entry, now);
  if (!workload) return engine_.remove_workload(entry.id);
  const bool is_outdated = follow_dry_run(entry, *workload);
  if (follow_failed_write(entry, *workload, now) || is_outdated) engine_.remove_workload(entry.id);
  engine_.set_workload(entry.id, std::move(*workload));
}

std::optional<Workload> Cache::compose(WorkloadEntry& entry, Time now) {
  entry.is_ours = is_ours(entry);
  entry.stuck_pod = PodId::None;
  entry.is_stuck = false;
  Workload workload;
  if (entry.is_ours) {
    workload = workload_of(entry);
    follow_group(entry, workload);
    await_stuck_pod(entry, workload);
  }
  // New pods would start on that admission, so it counts until it is taken back.
  if (entry.key->kind == WorkloadKey::Kind::PodGroup && !entry.gang_state &&
      entry.recorded_admission() && phase_of(entry) == dialects::Phase::Failed)
    workload = {.blocker = Blocker{Blocker::Kind::Incomplete, "has lost all its pods"},
                .evictable = false};
  const bool has_nothing = workload.root.size() == 0 && !workload.blocker;
  // Increments run on when the pods of the minimum have succeeded.
  const bool may_have_increments = entry.gang_state && entry.gang_state->has_gang && entry.is_ours;
  if ((has_nothing && !may_have_increments) ||
      (entry.kueue_workload && entry.kueue_workload->finished()))
    return std::nullopt;
  if (entry.as_child) apply_child_terms(entry, workload);
  await_owner(entry, workload, now);
  workload.name = entry.key->namespaced_name();
  workload.avoided_nodes = entry.is_single_pod_child() || entry.is_increment()
                               ? entry.pods.begin()->second->root_owner->avoided_nodes
                               : entry.avoided_nodes;
  workload.pod_priority = workload.priority;
  hyper_nodes_.resolve(workload);
  if (!entry.queue.empty())
    cache::bind_to_queue(entry, book_, resource_quota_cache_, settings_, workload);
  add_timing(entry, workload);
  apply_protection(entry, workload);
  if (entry.queue_placement) apply_queue_placement(entry, workload);
  workload.has_controller = has_controller(entry);
  if (entry.needs_queue) {
    workload.blocker = {
        Blocker::Kind::Misconfigured,
        "needs a queue, which the label " + std::string(dialects::kQueueNameLabel) + " names"};
  }
  if (entry.adds_to_gang())
    apply_gang_terms(*assemblies_by_id_.at(entry.as_child->parent), workload);
  if (may_have_increments) share_terms(entry, workload);
  return has_nothing ? std::nullopt : std::optional(std::move(workload));
}

void Cache::share_terms(WorkloadEntry& gang, const Workload& workload) {
  GangTerms terms = terms_of(gang, workload);
  if (terms == gang.gang_state->terms) return;
  gang.gang_state->terms = std::move(terms);
  for (const WorkloadId id : gang.gang_state->children) {
    if (WorkloadEntry& child = *assemblies_by_id_.at(id); child.is_increment()) mark_changed(child);
  }
}

const PodRecord* Cache::pod(const std::string& key) const {
  const std::string_view whole = key;
  const size_t slash = whole.find('/');
  if (slash == std::string_view::npos) return nullptr;
  return pods_.find(PodStore::Name(whole.substr(0, slash), whole.substr(slash + 1)));
}

const WorkloadEntry* Cache::workload(WorkloadId id) const {
  const auto entry = assemblies_by_id_.find(id);
  return entry == assemblies_by_id_.end() ? nullptr : entry->second;
}

}  // namespace muster::cache
