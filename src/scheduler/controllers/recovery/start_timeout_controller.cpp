#include "scheduler/controllers/recovery/start_timeout_controller.h"

#include <algorithm>

#include "scheduler/cache/health/pod_issues.h"
#include "scheduler/cache/workload_progress.h"
#include "scheduler/cache/workloads.h"

namespace muster::controllers::recovery {

// A large image may take long to pull, so the shorter timeout applies only after an error.
Time StartTimeoutController::deadline_of(const cache::PodRecord* record) const {
  if (!record || !record->pod.start_delay || !record->running() || !record->entry) return kNever;
  const cache::WorkloadEntry& entry = *record->entry;
  const dialects::StartDelay& delay = *record->pod.start_delay;
  if (!entry.is_ours || !cache::is_gang(entry) || delay.since == kNever) return kNever;
  const std::optional<Duration> timeout = settings_.readiness.timeout;
  const Time last = timeout ? delay.since + *timeout : kNever;
  return delay.is_error() ? std::min(last, delay.since + settings_.gang_timeout) : last;
}

void StartTimeoutController::on_changes(const cache::CacheChanges& changes, Time /*now*/) {
  for (const PodId id : changes.pods) {
    const Time deadline = deadline_of(cache_.pod(id));
    if (deadline != kNever || !queue_.empty()) queue_.reschedule(id, deadline);
  }
  // A pod of a child workload may have joined the gang's quorum without changing itself.
  for (const WorkloadId id : changes.workloads) {
    const cache::WorkloadEntry* gang = cache_.workload(id);
    if (!gang || !gang->gang_state) continue;
    for (const auto& [pod, record] : gang->pods) {
      if (record->pod.start_delay) queue_.reschedule(pod, deadline_of(record));
    }
  }
}

void StartTimeoutController::on_decisions(const engine::Decisions& decisions, Time now) {
  if (!decisions.brake_changed) return;
  for (const PodId pod : std::exchange(deferred_, {})) queue_.reschedule(pod, now);
}

std::optional<Write> StartTimeoutController::next_write(Time now) {
  std::set<WorkloadId> seen;
  while (const std::optional<PodId> id = queue_.pop(now)) {
    const cache::PodRecord* record = cache_.pod(*id);
    if (deadline_of(record) > now) continue;
    const WorkloadId gang = record->entry->id;
    if (!seen.insert(gang).second || cache::is_running_sweep(*record->entry)) continue;
    if (!engine_.brake().allows_eviction(engine_.eviction_cost(gang))) {
      deferred_.insert(*id);
      continue;
    }
    engine_.request_eviction(
        gang, {Eviction::Cause::CannotStart, cache::describe_start_delay(record->pod)});
  }
  return std::nullopt;
}

}  // namespace muster::controllers::recovery
