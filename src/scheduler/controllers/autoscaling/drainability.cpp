#include "scheduler/controllers/autoscaling/drainability.h"

#include <algorithm>

#include "engine/preemption/candidate_index.h"
#include "scheduler/cache/timing.h"

namespace muster::controllers::autoscaling {
namespace {

using cache::PodRecord;

// A workload with no known end may be nearly done, so a drain is assumed to save little.
constexpr Duration kAssumedTimeToRun = std::chrono::hours(1);

// Whether the pod can be delayed and still end within its time limit. A workload that has no
// estimate, or has outrun it, may need the whole limit. Without a queue, the limit also counts the
// time that the pods were pending.
bool has_time_for(const PodRecord& record, const Timing& timing, Duration delay, Time now) {
  if (!timing.limit) return true;
  if (!timing.expected) return false;
  const Admission* admission = record.entry->recorded_admission();
  const Time start = admission ? admission->since : record.entry->metadata()->created;
  const Time end = std::min(record.pod.started, now) + *timing.expected;
  return end > now && end + delay <= start + *timing.limit;
}

}  // namespace

bool Drainability::allows(engine::NodeId node, std::span<const engine::PodToMove> pods) {
  return std::ranges::all_of(pods, [&](const engine::PodToMove& one) { return may_evict(one); }) &&
         !has_protected_pod(node) && is_worth_draining(pods);
}

// As in Karpenter, a DaemonSet's pod protects its node too.
bool Drainability::has_protected_pod(engine::NodeId node) {
  const engine::Ledger& ledger = context_.engine.ledger();
  Time until = {};
  for (const engine::SlotId slot : ledger.slots_on(node)) {
    if (const PodRecord* record = context_.cache.pod(ledger.slot(slot).pod))
      until = std::max(until, record->pod.do_not_disrupt_until());
  }
  if (until > now_) next_protection_expiry_ = std::min(next_protection_expiry_, until);
  return until > now_;
}

// An eviction costs a Job a retry, and a framework its whole run. The engine knows only the gangs
// that Muster schedules, so those of other schedulers are checked here.
bool Drainability::may_evict(const engine::PodToMove& pod_to_move) const {
  using enum dialects::Evictability;
  const PodRecord* record = context_.cache.pod(pod_to_move.pod);
  if (!record || !context_.cache.is_in_scope(*record)) return false;
  using Drain = cache::WorkloadOwner::Drain;
  const cache::WorkloadEntry* root = record->root_owner;
  const Drain safety = root ? root->owner->drain_safety(*root) : Drain::Safe;
  if (safety == Drain::Never) return false;
  const dialects::Evictability evictability = record->pod.spec.common->evictability;
  if (evictability == StatedFree) return true;

  const bool may_be_vital = record->pod.metadata.ns == "kube-system" && !pod_to_move.has_budget;
  return evictability == Free && record->pod.owner && safety == Drain::Safe && !may_be_vital;
}

// Weighs the work that a drain loses against the node time that it saves. Left alone, the node
// could go when its pods have ended, so a drain saves that long. But a pod that ends later may keep
// the whole of its next node for as much longer, however small the pod is. A service has no work to
// lose.
bool Drainability::is_worth_draining(std::span<const engine::PodToMove> pods) {
  Duration lost{};
  Duration saved{};
  bool keeps_limits = true;
  Time next_checkpoint = kNever;
  for (const engine::PodToMove& pod_to_move : pods) {
    const PodRecord& record = *context_.cache.pod(pod_to_move.pod);
    const dialects::PodCommon& common = *record.pod.spec.common;
    if (record.pod.is_service() || common.always_restarts) continue;
    const Timing timing = timing_of(record);
    if (timing.is_service) continue;
    const Time start = std::min(record.pod.started, now_);
    const Duration unsaved = now_ - timing.checkpoints.last(start, now_);
    const Duration delay = unsaved + common.grace_period + engine::PreemptionCandidate::kRestart;
    lost = std::max(lost, delay);
    saved = std::max(saved, time_to_run(record));
    keeps_limits &= has_time_for(record, timing, delay, now_);
    if (const Duration interval = timing.checkpoints.interval; interval > Duration::zero())
      next_checkpoint = std::min(next_checkpoint, now_ + interval - (now_ - start) % interval);
  }
  if (keeps_limits && lost <= saved) return true;
  next_checkpoint_ = std::min(next_checkpoint_, next_checkpoint);
  return false;
}

// Where a Job's pods run one after another, the Job's end says little about this pod's.
Duration Drainability::time_to_run(const PodRecord& record) const {
  const cache::WorkloadEntry* entry = record.entry;
  const Time end =
      entry && context_.engine.workload(entry->id) ? context_.engine.end_of(entry->id) : kNever;
  if (end == kNever || end <= now_) return kAssumedTimeToRun;
  const bool has_more_pods = entry->owner->traits().runs_pods_in_turn;
  return has_more_pods ? std::min(end - now_, kAssumedTimeToRun) : end - now_;
}

Timing Drainability::timing_of(const PodRecord& record) {
  if (!record.entry) return {.checkpoints = record.pod.spec.common->timing_options.checkpoints};
  const WorkloadId id = record.entry->id;
  if (const Workload* workload = context_.engine.workload(id)) return workload->timing;
  const auto [known, added] = timings_.try_emplace(id);
  if (added) known->second = cache::timing_of(*record.entry);
  return known->second;
}

}  // namespace muster::controllers::autoscaling
