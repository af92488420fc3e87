// The assembler's part in failures: how a pod ended, and which workloads wait for one that cannot.
#include "scheduler/cache/cache.h"
#include "scheduler/cache/health/pod_issues.h"
#include "scheduler/cache/workloads.h"

namespace muster::cache {

// Servers, and jobs that save a checkpoint, exit with 0 when they are told to stop. Everything
// after this sees such a pod as failed. What was seen of it before says more than its times do.
void Cache::settle_phase(const dialects::Pod* before, dialects::Pod& pod) {
  if (before) {
    pod.told_to_stop =
        before->ended() ? before->told_to_stop : pod.told_to_stop || before->metadata.deleting;
  }
  if (pod.told_to_stop && pod.phase == dialects::Phase::Succeeded)
    pod.phase = dialects::Phase::Failed;
}

const dialects::Job* Cache::job_of(const dialects::Pod& pod) const {
  if (!pod.owner || pod.owner->kind != dialects::kJobOwner) return nullptr;
  const WorkloadEntry* owner = workload({pod.metadata.ns, pod.owner->name, WorkloadKey::Kind::Job});
  const bool is_its = owner && owner->job && !is_different_object(owner->job->metadata, *pod.owner);
  return is_its ? owner->job.get() : nullptr;
}

// A Job counts only the pods that have not ended. A name is taken for as long as its pod exists.
bool Cache::holds_up_replacement(const PodRecord& record) const {
  const dialects::Pod& pod = record.pod;
  if (!is_stuck(pod, health_) || record.is_surplus || !record.root_owner->owner_object())
    return false;
  if (const dialects::Job* job = job_of(pod))
    return job->failure_policy.replaces_only_ended && !pod.ended();
  return record.root_owner->framework && record.root_owner->framework->has_fixed_pod_names;
}

// It could not become whole, so it is given no room. Members that it can do without are no reason.
void Cache::await_stuck_pod(WorkloadEntry& assembly, Workload& workload) const {
  if (!health_.has_unready_nodes()) return;
  const auto stuck = std::ranges::find_if(
      assembly.pods, [&](const auto& entry) { return holds_up_replacement(*entry.second); });
  if (stuck == assembly.pods.end()) return;
  const PodRecord& record = *stuck->second;
  assembly.stuck_pod = record.id;
  const dialects::OwnerObject& owner = *record.root_owner->owner_object();
  assembly.is_stuck =
      workload.root.size() == 0 && !workload.blocker && !owner.ended() && !owner.metadata.deleting;
  const dialects::Job* job = job_of(record.pod);
  const bool is_needed = record.rank && !(job && job->is_sweep());
  workload.root.for_each_member([&](const Member& member) {
    const bool is_its_place = is_needed && member.rank == record.first_rank + *record.rank;
    assembly.is_stuck |= member.pod == PodId::None && (!member.late || is_its_place);
  });
  if (assembly.is_stuck)
    block_first(workload, {Blocker::Kind::Incomplete, describe_stuck(record.pod)});
}

void Cache::back_off_replicas(WorkloadEntry& owner, GangSplit& split, Time now) const {
  StartBackoff& backoff = owner.gang_state->backoff;
  if (const int64_t generation = owner.owner_object()->generation; generation != backoff.generation)
    backoff = {generation};
  for (const WorkloadId id : owner.gang_state->children) {
    const Eviction* eviction = engine_.eviction(id);
    if (!eviction || eviction->cause != Eviction::Cause::CannotStart ||
        eviction->decided < backoff.began + backoff.pause)
      continue;
    backoff = {backoff.generation, eviction->decided,
               settings_.readiness.next_backoff(backoff.pause), eviction->subject};
  }
  const Time end = backoff.began + backoff.pause;
  if (end <= now) return;
  split.next_deadline = std::min(split.next_deadline, end);
  for (GangSplit::Child& child : split.children)
    child.spec.blocker = {Blocker::Kind::Held, "waits to be tried again, as " + backoff.cause};
}

// An increment on a healthy node should take the place of a member on this one.
void Cache::recast_gangs_on(const std::string& node) {
  const engine::Ledger& ledger = engine_.ledger();
  const engine::NodeId id = ledger.find_node(node);
  if (id == engine::kNone) return;
  for (const engine::SlotId slot : ledger.slots_on(id)) {
    const PodRecord* record = pod(ledger.slot(slot).pod);
    if (record && record->entry && record->entry->gang_state) mark_changed(*record->entry);
  }
}

void Cache::note_readiness(const std::string& node) {
  changes_.node_readiness.insert(node);
  const engine::Ledger& ledger = engine_.ledger();
  const engine::NodeId id = ledger.find_node(node);
  if (id == engine::kNone) return;
  for (const engine::SlotId slot : ledger.slots_on(id)) {
    const PodRecord* record = pod(ledger.slot(slot).pod);
    if (record && record->entry && record->pod.metadata.deleting) mark_changed(*record->entry);
  }
}

void Cache::settle_health(Time now) {
  refurnish({.nodes = health_.recompute(now)});
  FlakyNodeDetector::Findings findings = flaky_node_detector_.recompute(pods_, health_, now);
  changes_.nodes_to_set_aside = std::move(findings.nodes_to_set_aside);
  for (const auto& [id, node] : findings.nodes_to_avoid) {
    const auto known = assemblies_by_id_.find(id);
    if (known == assemblies_by_id_.end()) continue;
    known->second->avoid_node(node);
    mark_changed(*known->second);
  }
}

void Cache::restore_partial_gangs(Time now) {
  for (const auto& [key, entry] : assemblies_) {
    if (const Time since = partial_gang_since(entry); since != kNever)
      engine_.restore_partial_gang(entry.id, since, now);
  }
}

}  // namespace muster::cache
