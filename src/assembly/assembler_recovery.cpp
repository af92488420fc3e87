// The assembler's part in failures: how a pod ended, and which workloads wait for one that cannot.
#include "assembly/assembler.h"
#include "assembly/health/troubles.h"
#include "assembly/workloads.h"

namespace muster::assembly {

// Servers, and jobs that save a checkpoint, exit with 0 when they are told to stop. Everything
// after this sees such a pod as failed. What was seen of it before says more than its times do.
void Assembler::settle_phase(const dialects::Pod* before, dialects::Pod& pod) {
  if (before) {
    pod.told_to_stop =
        before->ended() ? before->told_to_stop : pod.told_to_stop || before->metadata.deleting;
  }
  if (pod.told_to_stop && pod.phase == dialects::Phase::Succeeded)
    pod.phase = dialects::Phase::Failed;
}

const dialects::Job* Assembler::job_of(const dialects::Pod& pod) const {
  if (!pod.owner || pod.owner->kind != dialects::kJobOwner) return nullptr;
  const Assembly* owner = assembly({pod.metadata.space, pod.owner->name, Identity::Kind::Job});
  const bool is_its = owner && owner->job && !is_namesake(owner->job->metadata, *pod.owner);
  return is_its ? owner->job.get() : nullptr;
}

// A Job counts only the pods that have not ended. A name is taken for as long as its pod exists.
bool Assembler::holds_up_replacement(const PodRecord& record) const {
  const dialects::Pod& pod = record.pod;
  if (!is_stuck(pod, health_) || record.is_surplus || !record.home->submission()) return false;
  if (const dialects::Job* job = job_of(pod))
    return job->on_failure.replaces_only_ended && !pod.ended();
  return record.home->framework && record.home->framework->has_fixed_pod_names;
}

// It could not become whole, so it is given no room. Members that it can do without are no reason.
void Assembler::await_stuck_pod(Assembly& assembly, Workload& workload) const {
  if (!health_.has_unready_nodes()) return;
  const auto stuck = std::ranges::find_if(
      assembly.pods, [&](const auto& entry) { return holds_up_replacement(*entry.second); });
  if (stuck == assembly.pods.end()) return;
  const PodRecord& record = *stuck->second;
  assembly.stuck_pod = record.id;
  const dialects::Submission& owner = *record.home->submission();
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

void Assembler::back_off_replicas(Assembly& owner, Cast& cast, Time now) const {
  StartBackoff& backoff = owner.casting->backoff;
  if (const int64_t generation = owner.submission()->generation; generation != backoff.generation)
    backoff = {generation};
  for (const WorkloadId id : owner.casting->annexes) {
    const Eviction* eviction = engine_.eviction(id);
    if (!eviction || eviction->cause != Eviction::Cause::CannotStart ||
        eviction->decided < backoff.began + backoff.pause)
      continue;
    backoff = {backoff.generation, eviction->decided,
               settings_.readiness.pause_after(backoff.pause), eviction->subject};
  }
  const Time end = backoff.began + backoff.pause;
  if (end <= now) return;
  cast.wake = std::min(cast.wake, end);
  for (Cast::Extra& extra : cast.extras)
    extra.annex.blocker = {Blocker::Kind::Held, "waits to be tried again, as " + backoff.cause};
}

// An increment on a healthy node should take the place of a member on this one.
void Assembler::recast_gangs_on(const std::string& node) {
  const engine::Ledger& ledger = engine_.ledger();
  const engine::NodeId id = ledger.find_node(node);
  if (id == engine::kNone) return;
  for (const engine::SlotId slot : ledger.slots_on(id)) {
    const PodRecord* record = pod(ledger.slot(slot).pod);
    if (record && record->assembly && record->assembly->casting) mark_changed(*record->assembly);
  }
}

void Assembler::note_readiness(const std::string& node) {
  changes_.readiness.insert(node);
  const engine::Ledger& ledger = engine_.ledger();
  const engine::NodeId id = ledger.find_node(node);
  if (id == engine::kNone) return;
  for (const engine::SlotId slot : ledger.slots_on(id)) {
    const PodRecord* record = pod(ledger.slot(slot).pod);
    if (record && record->assembly && record->pod.metadata.deleting)
      mark_changed(*record->assembly);
  }
}

void Assembler::settle_health(Time now) {
  refurnish({.nodes = health_.settle(now)});
  Blame::Findings findings = blame_.settle(pods_, health_, now);
  changes_.blamed = std::move(findings.nodes);
  for (const auto& [id, node] : findings.to_shun) {
    const auto known = assemblies_by_id_.find(id);
    if (known == assemblies_by_id_.end()) continue;
    known->second->shun(node);
    mark_changed(*known->second);
  }
}

void Assembler::recall_breaches(Time now) {
  for (const auto& [identity, assembly] : assemblies_) {
    if (const Time since = broken_since(assembly); since != kNever)
      engine_.recall_breach(assembly.id, since, now);
  }
}

}  // namespace muster::assembly
