#include "control/scaling/drainability.h"

#include <algorithm>

#include "assembly/timing.h"
#include "engine/preemption/runners.h"

namespace muster::control::scaling {
namespace {

using assembly::PodRecord;

// Work with no known end may be nearly done, so little can be counted on from freeing its node.
constexpr Duration kAssumedTimeToRun = std::chrono::hours(1);

// All its pods may be evicted at once, and the last retry is left for a failure of its own.
bool bears_evictions(const dialects::Job& job, int64_t pods) {
  constexpr int kKilled = 137;
  constexpr int kTerminated = 143;
  const auto bears = [&](int exit_code) {
    using enum dialects::FailurePolicy::Action;
    const auto action =
        job.on_failure.action_for({.metadata = {}, .exit_code = exit_code, .disrupted = true});
    return action == Ignore || (action == Count && job.retries_left() > pods);
  };
  return bears(kKilled) && bears(kTerminated);
}

// Work that gives no estimate, or has outrun it, may need all of its limit. Without a queue, a
// deadline counts the time that the pods waited too.
bool has_time_for(const PodRecord& record, const Timing& timing, Duration delay, Time now) {
  if (!timing.limit) return true;
  if (!timing.expected) return false;
  const Admission* admission = record.assembly->recorded_admission();
  const Time start = admission ? admission->since : record.assembly->object()->created;
  const Time end = std::min(record.pod.started, now) + *timing.expected;
  return end > now && end + delay <= start + *timing.limit;
}

}  // namespace

bool Drainability::allows(engine::NodeId node, std::span<const engine::Evictee> pods) {
  return std::ranges::all_of(pods, [&](const engine::Evictee& one) { return may_evict(one); }) &&
         !has_undisturbed_pod(node) && spares_work(pods);
}

// As with Karpenter, a DaemonSet's pod counts too.
bool Drainability::has_undisturbed_pod(engine::NodeId node) {
  const engine::Ledger& ledger = context_.engine.ledger();
  Time until = {};
  for (const engine::SlotId slot : ledger.slots_on(node)) {
    if (const PodRecord* record = context_.cache.pod(ledger.slot(slot).pod))
      until = std::max(until, record->pod.undisturbed_until());
  }
  if (until > now_) next_lapse_ = std::min(next_lapse_, until);
  return until > now_;
}

// An eviction costs a Job a retry, and a framework its run. The engine knows only its own gangs.
bool Drainability::may_evict(const engine::Evictee& evictee) const {
  using enum dialects::Mobility;
  const PodRecord* record = context_.cache.pod(evictee.pod);
  if (!record || !context_.cache.is_in_scope(*record)) return false;
  const assembly::Assembly* home = record->home;
  const dialects::Job* job = home ? home->job.get() : nullptr;
  if (job) {
    const int64_t pods = std::min<int64_t>(std::ssize(home->pods), job->parallelism);
    if ((job->is_gang() && pods > 1 && !home->ours) || !bears_evictions(*job, pods)) return false;
  }
  const dialects::Mobility mobility = record->pod.spec.common->mobility;
  if (mobility == StatedFree) return true;
  const bool would_fail =
      home && !job && home->framework && (home->suspendable() || !home->framework->is_service);
  const bool may_be_vital = record->pod.metadata.space == "kube-system" && !evictee.has_budget;
  return mobility == Free && record->pod.owner && !would_fail && !may_be_vital;
}

// Left alone, the node could go once its work has ended. A drain saves it for that long. But a pod
// that ends later may keep the whole of its next node for as much longer, however small it is. A
// service has no work to lose.
bool Drainability::spares_work(std::span<const engine::Evictee> pods) {
  Duration lost{};
  Duration saved{};
  bool keeps_limits = true;
  Time next_checkpoint = kNever;
  for (const engine::Evictee& evictee : pods) {
    const PodRecord& record = *context_.cache.pod(evictee.pod);
    const dialects::PodCommon& common = *record.pod.spec.common;
    if (record.pod.is_service() || common.always_restarts) continue;
    const Timing timing = timing_of(record);
    if (timing.is_service) continue;
    const Time start = std::min(record.pod.started, now_);
    const Duration unsaved = now_ - timing.checkpoints.last(start, now_);
    const Duration delay = unsaved + common.grace_period + engine::Runner::kRestart;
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

// Where a Job's pods follow one another, its end says little of this pod's.
Duration Drainability::time_to_run(const PodRecord& record) const {
  const assembly::Assembly* work = record.assembly;
  const Time end =
      work && context_.engine.workload(work->id) ? context_.engine.end_of(work->id) : kNever;
  if (end == kNever || end <= now_) return kAssumedTimeToRun;
  const bool has_more_pods = work->job && work->job->completions > work->job->parallelism;
  return has_more_pods ? std::min(end - now_, kAssumedTimeToRun) : end - now_;
}

Timing Drainability::timing_of(const PodRecord& record) {
  if (!record.assembly) return {.checkpoints = record.pod.spec.common->time_wishes.checkpoints};
  const WorkloadId id = record.assembly->id;
  if (const Workload* workload = context_.engine.workload(id)) return workload->timing;
  const auto [known, added] = timings_.try_emplace(id);
  if (added) known->second = assembly::timing_of(*record.assembly);
  return known->second;
}

}  // namespace muster::control::scaling
