#include "scheduler/cache/pod_cache.h"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>

namespace muster::cache {
namespace {

using dialects::Pod;

// Most updates of a pod, including its bind, leave its workload as it is.
bool is_same_member(const Pod& left, const Pod& right) {
  const auto state = [](const Pod& pod) {
    return std::tuple(pod.live(), pod.ended(), pod.phase == dialects::Phase::Succeeded,
                      pod.rejected, pod.has_unhealthy_device, pod.cannot_start());
  };
  const auto relations = [](const Pod& pod) {
    const dialects::PodCommon& common = *pod.spec.common;
    return std::tie(pod.completion_index, pod.owner, pod.membership, pod.queue_request,
                    pod.handed_node, pod.executors, common.priority, common.network,
                    common.scheduler, common.has_admission_gate, common.timing_options,
                    common.deadline, common.link, common.queue_annotations, common.preemptable,
                    common.do_not_disrupt);
  };
  return state(left) == state(right) && relations(left) == relations(right);
}

Time active_deadline_of(const Pod& pod) {
  if (pod.started == kNever || !pod.spec.common->deadline) return kNever;
  return pod.started + *pod.spec.common->deadline + pod.spec.common->grace_period;
}

// Servers, and jobs that save a checkpoint, exit with 0 when they are told to stop. The rest of the
// scheduler sees such a pod as failed. Its previous version is better evidence than its timestamps.
void fail_if_told_to_stop(const Pod* before, Pod& pod) {
  if (before) {
    pod.told_to_stop =
        before->ended() ? before->told_to_stop : pod.told_to_stop || before->metadata.deleting;
  }
  if (pod.told_to_stop && pod.phase == dialects::Phase::Succeeded)
    pod.phase = dialects::Phase::Failed;
}

// A pod that is ending stays in its workload, even if it is orphaned or loses its group's label.
void keep_relations(const Pod& before, Pod& after) {
  const dialects::PodCommon& common = *before.spec.common;
  if (before.owner) after.owner = before.owner;
  if (common.link) after.spec.common.edit().link = common.link;
  if (common.queue_annotations)
    after.spec.common.edit().queue_annotations = common.queue_annotations;
}

}  // namespace

PodCache::PodCache(engine::Engine& engine, PodStore& pods, WorkloadEntryStore& entries,
                   OwnerIndex& owners, DeviceCache& devices, PodProfileBuilder& profiles,
                   FlakyNodeDetector& flaky_nodes, Interner& interner)
    : engine_(engine),
      pods_(pods),
      entries_(entries),
      owners_(owners),
      devices_(devices),
      profiles_(profiles),
      flaky_nodes_(flaky_nodes),
      interner_(interner) {}

void PodCache::set(Pod pod) {
  PodRecord* known = pods_.find(PodStore::name_of(pod.metadata));
  const bool is_new = !known || known->pod.metadata.uid != pod.metadata.uid;
  if (known && is_new) remove(pod.metadata);
  PodRecord& record = is_new ? pods_.add(pod.metadata) : *known;

  // Compare the two versions.
  fail_if_told_to_stop(is_new ? nullptr : &record.pod, pod);
  if (record.root_owner && !pod.live()) keep_relations(record.pod, pod);
  const bool was_nominated = static_cast<bool>(record.pod.nominated_node);
  const bool reattaches = is_new || !is_same_member(record.pod, pod);
  if (!is_new) flaky_nodes_.on_pod_update(record, pod);
  track_readiness(record, pod);
  if (record.pod.unallocated_vgpus || pod.unallocated_vgpus)
    changed_vgpu_pods_.push_back(record.id);

  // Take the old version out of every count.
  const WorkloadEntry* former_root = record.root_owner;
  entries_.count_waiting(record, -1);
  if (reattaches) owners_.detach(record);
  devices_.begin_update(record);
  if (!is_new) resource_quotas_.count(record.pod, -1);

  // Put the next version in.
  interner_.share(pod, record.pod);
  record.pod = std::move(pod);
  devices_.add_user(record);
  resource_quotas_.count(record.pod, 1);
  if (reattaches) owners_.attach(record, former_root);
  entries_.count_waiting(record, 1);

  if (record.entry) changed_pods_.push_back(record.id);
  owners_.mark_pod_groups_changed(record);
  profiles_.update(record);
  devices_.mark_claims_dirty(record);
  sync_assigned_pod(record, was_nominated);
}

void PodCache::remove(const dialects::ObjectMeta& pod) {
  PodRecord* known = pods_.find(PodStore::name_of(pod));
  if (!known) return;
  PodRecord& record = *known;
  WorkloadEntry* entry = record.entry;
  if (entry) {
    changed_pods_.push_back(record.id);
    record.root_owner->record_collected(record.pod);
  }
  if (record.pod.unallocated_vgpus) changed_vgpu_pods_.push_back(record.id);
  owners_.mark_pod_groups_changed(record);
  entries_.count_waiting(record, -1);
  owners_.detach(record);
  devices_.remove_user(record);
  resource_quotas_.count(record.pod, -1);
  engine_.remove_assigned_pod(record.id);
  PodRecord removed = pods_.take(record);

  // A group of bare pods has no owner whose status would say what became of this member.
  if (entry && entry->is_increment()) entry = &entries_.at(entry->as_child->parent);
  if (entry && entry->is_group() && !entry->owner->traits().has_templates && removed.rank &&
      !removed.is_of_past_run) {
    removed.pod.metadata.deleting = true;
    entry->deleted_pods.push_back(std::move(removed));
  }
}

void PodCache::set_resource_quota(const dialects::ResourceQuota& quota, bool exists) {
  if (!(exists ? resource_quotas_.set(quota) : resource_quotas_.remove(quota.metadata))) return;
  const std::string& ns = quota.metadata.ns;
  resource_quotas_.reset_usage(ns);
  for (const auto& [id, record] : pods_) {
    if (record.pod.metadata.ns == ns) resource_quotas_.count(record.pod, 1);
  }
  entries_.mark_namespace_dirty(ns);
}

// One pass may cause another: a driver pod that finds its owner lets go of its executors.
void PodCache::sync_owners() {
  while (owners_.has_changed_owners()) {
    for (const PodId id : owners_.take_pods_of_changed_owners()) {
      PodRecord& record = *pods_.find(id);
      if (!owners_.reattach(record)) continue;
      profiles_.update(record);
      sync_assigned_pod(record, false);
    }
  }
}

void PodCache::refresh(PodOrWorkloadId id) {
  if (WorkloadEntry* entry = entries_.find(id.workload())) return entries_.mark_dirty(*entry);
  PodRecord* record = pods_.find(id.pod());
  if (!record) return;
  profiles_.update(*record);
  sync_assigned_pod(*record, false);
  if (record->entry) changed_pods_.push_back(record->id);
}

void PodCache::add_device_users(std::set<PodOrWorkloadId>& users) const {
  for (const auto& [id, record] : pods_) {
    if (!record.pod.spec.common->extended_requests.empty() || record.device_refs) users.emplace(id);
  }
  for (const auto& [key, entry] : entries_.all()) {
    if (entry.template_pod || entry.gang_state) users.emplace(entry.id);
  }
}

void PodCache::mark_gangs_awaiting_bind() {
  for (const PodId id : changed_pods_) {
    const PodRecord* record = pods_.find(id);
    WorkloadEntry* root = record && record->running() ? record->root_owner : nullptr;
    if (root && root->gang_state && root->gang_state->awaits_bind) entries_.mark_dirty(*root);
  }
}

std::vector<WorkloadId> PodCache::touched_workloads() const {
  std::vector<WorkloadId> touched = entries_.dirty();
  std::ranges::copy(entries_.touched(), std::back_inserter(touched));
  for (const PodId id : changed_pods_) {
    const PodRecord* record = pods_.find(id);
    if (!record || !record->entry) continue;
    const WorkloadEntry& entry = *record->entry;
    touched.push_back(entry.id);
    if (entry.is_single_pod_child() && !entry.is_increment())
      touched.push_back(entry.as_child->parent);
  }
  std::ranges::sort(touched);
  touched.erase(std::ranges::unique(touched).begin(), touched.end());
  return touched;
}

void PodCache::take_changes(CacheChanges& changes) {
  changes.touched = touched_workloads();
  changes.pods = std::exchange(changed_pods_, {});
  changes.vgpu_pods = std::exchange(changed_vgpu_pods_, {});
}

// A gang with increments is split again when a member stops being ready.
void PodCache::track_readiness(PodRecord& record, const Pod& next) {
  const bool loses_readiness = record.pod.ready && !next.ready;
  record.has_lost_readiness = loses_readiness || (record.has_lost_readiness && !next.ready);
  if (loses_readiness && record.entry && !record.entry->child_pods.empty())
    entries_.mark_dirty(*record.entry);
}

// A waiting pod that Muster manages is left alone: any slot that it has is the engine's own plan.
void PodCache::sync_assigned_pod(const PodRecord& record, bool was_nominated) {
  using State = AssignedPod::State;
  const Pod& pod = record.pod;
  const bool is_handed_over = record.is_managed && pod.live() && !pod.handed_node.empty();
  if ((pod.bound() && !pod.ended()) || is_handed_over) {
    const State state = pod.metadata.deleting ? State::Terminating : State::Bound;
    engine_.set_assigned_pod(
        record.id,
        {pod.bound() ? pod.spec.node : pod.handed_node, record.profile, state, 0,
         pod.spec.common->grace_period, pod.started, active_deadline_of(pod), pod.is_node_local(),
         pod.backfilled, devices_.allocations_of(record), pod.is_service()});
  } else if (!record.is_managed && pod.live() && pod.nominated_node) {
    engine_.set_assigned_pod(record.id, {*pod.nominated_node, record.profile, State::Nominated,
                                         pod.spec.common->priority.value_or(0)});
  } else if (pod.ended() || !pod.handed_node.empty() || (was_nominated && !record.is_managed)) {
    engine_.remove_assigned_pod(record.id);
  }
}

}  // namespace muster::cache
