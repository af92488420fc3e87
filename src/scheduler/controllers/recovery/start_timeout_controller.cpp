#include "scheduler/controllers/recovery/start_timeout_controller.h"

#include <algorithm>

#include "scheduler/cache/health/pod_issues.h"
#include "scheduler/cache/workloads.h"

namespace muster::controllers::recovery {

// A large image may take long to pull, so the shorter timeout applies only after an error.
Time StartTimeoutController::deadline_of(const cache::PodRecord* ground_truth) const {
  if (!ground_truth || !ground_truth->pod.start_delay || !ground_truth->running() ||
      !ground_truth->entry)
    return kNever;
  const cache::WorkloadEntry& entry = *ground_truth->entry;
  const dialects::StartDelay& delay = *ground_truth->pod.start_delay;
  if (!entry.is_ours || !cache::is_gang(entry) || delay.since == kNever) return kNever;
  const std::optional<Duration> patience = settings_.readiness.timeout;
  const Time last = patience ? delay.since + *patience : kNever;
  return delay.is_error() ? std::min(last, delay.since + settings_.gang_timeout) : last;
}

void StartTimeoutController::on_changes(const cache::CacheChanges& changes, Time /*now*/) {
  for (const PodId id : changes.pods) {
    const Time deadline = deadline_of(cache_.pod(id));
    if (deadline != kNever || timer_queue_.size() > 0) timer_queue_.set(id, deadline);
  }
  // A pod of a child workload may have joined the gang's quorum without changing itself.
  for (const WorkloadId id : changes.workloads) {
    const cache::WorkloadEntry* gang = cache_.workload(id);
    if (!gang || !gang->gang_state) continue;
    for (const auto& [pod, ground_truth] : gang->pods) {
      if (ground_truth->pod.start_delay) timer_queue_.set(pod, deadline_of(ground_truth));
    }
  }
}

void StartTimeoutController::on_decisions(const engine::Decisions& decisions, Time now) {
  if (!decisions.brake_changed) return;
  for (const PodId pod : std::exchange(reprieved_, {})) timer_queue_.set(pod, now);
}

std::optional<Write> StartTimeoutController::next_write(Time now) {
  std::set<WorkloadId> seen;
  while (const std::optional<PodId> id = timer_queue_.take_due(now)) {
    const cache::PodRecord* ground_truth = cache_.pod(*id);
    if (deadline_of(ground_truth) > now) continue;
    const WorkloadId gang = ground_truth->entry->id;
    if (!seen.insert(gang).second || cache::is_running_sweep(*ground_truth->entry)) continue;
    if (!engine_.brake().allows_eviction(engine_.eviction_cost(gang))) {
      reprieved_.insert(*id);
      continue;
    }
    engine_.request_eviction(
        gang, {Eviction::Cause::CannotStart, cache::describe_start_delay(ground_truth->pod)});
  }
  return std::nullopt;
}

}  // namespace muster::controllers::recovery
