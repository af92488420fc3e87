#include "scheduler/controllers/recovery/job_finalizer_controller.h"

namespace muster::controllers::recovery {
namespace {

using namespace std::chrono_literals;
using cache::PodRecord;

constexpr Duration kPauseAfterError = 250ms;
constexpr Duration kPauseAfterRefusal = 5s;
constexpr Duration kTimeToDelete = 5s;

}  // namespace

bool would_cost_retry(const dialects::Pod& pod, const cache::CacheView& cache) {
  const dialects::Job* job = pod.tracked ? cache.job_of(pod) : nullptr;
  return job && !job->ended() && !job->failure_policy.counts_disruptions();
}

Write evict_for_replacement(const PodRecord& record, std::string_view reason, std::string message,
                            const cache::CacheView& cache) {
  return {dialects::Evict{.object = record.pod.metadata,
                          .reason = std::string(reason),
                          .message = std::move(message),
                          .removes_job_finalizer = would_cost_retry(record.pod, cache)},
          record.entry->id, record.id};
}

bool JobFinalizerController::should_untrack(const PodRecord& record) const {
  const dialects::Pod& pod = record.pod;
  if (pod.live() || pod.phase == dialects::Phase::Succeeded || !record.root_owner->is_ours)
    return false;
  const bool is_disrupted = pod.disrupted || pod.rejected_for_capacity || pod.rejected_for_device ||
                            cache_.node_health().not_ready_since(pod.spec.node) != kNever;
  return is_disrupted && would_cost_retry(pod, cache_);
}

// Counts a disruption, and returns whether it is within the hourly limit. A Job that is disrupted
// wherever it starts needs the Job controller's backoff and retry limit.
bool JobFinalizerController::take_free_disruption(const dialects::Job& job, Time now) {
  constexpr int64_t kMaxPerPodAndHour = 20;
  const auto [entry, added] = disruptions_.try_emplace(job.metadata.uid, DisruptionCount{now});
  DisruptionCount& count = entry->second;
  if (count.since + 1h < now) count = {now};
  const bool may = ++count.pods <= kMaxPerPodAndHour * std::max(1, job.parallelism);
  if (added)
    std::erase_if(disruptions_, [&](const auto& one) { return one.second.since + 1h < now; });
  return may;
}

// Finds a pod whose eviction was interrupted after the finalizer was removed. The Job would not
// count that pod's result, so it must not run on.
bool JobFinalizerController::should_delete(const PodRecord& record) const {
  const dialects::Pod& pod = record.pod;
  return pod.is_being_replaced && pod.live() && !pod.tracked && cache_.job_of(pod);
}

// A kubelet reports the pods that a reboot has killed a second apart, which is just when the Job
// controller syncs. So the gang's other members on that node are replaced without waiting for their
// reports.
void JobFinalizerController::on_node_reboot(const PodRecord& lost, Time now) {
  if (!lost.pod.was_lost_in_reboot || cache_.job_of(lost.pod)->is_sweep()) return;
  for (const auto& [id, record] : lost.entry->pods) {
    const dialects::Pod& pod = record->pod;
    if (!record->running() || pod.spec.node != lost.pod.spec.node ||
        pod.started >= lost.pod.stopped || !would_cost_retry(pod, cache_))
      continue;
    rebooted_.insert(id);
    queue_.add(id, now);
  }
}

void JobFinalizerController::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const PodId id : changes.pods) {
    const PodRecord* record = cache_.pod(id);
    if (!record || !record->root_owner) continue;
    if (should_untrack(*record)) {
      queue_.add(id, now);
      on_node_reboot(*record, now);
    }
    if (should_delete(*record)) queue_.add(id, now + kTimeToDelete);
  }
}

std::optional<Write> JobFinalizerController::next_write(Time now) {
  while (const std::optional<PodId> id = queue_.pop(now)) {
    const PodRecord* record = cache_.pod(*id);
    const bool was_rebooted = rebooted_.erase(*id) > 0;
    if (!record || !record->root_owner) continue;
    const dialects::ObjectMeta& pod = record->pod.metadata;
    if (was_rebooted && record->running()) {
      return evict_for_replacement(*record, dialects::kNodeFailureReason,
                                   record->pod.spec.node + " was rebooted", cache_);
    }
    if (should_untrack(*record) && take_free_disruption(*cache_.job_of(record->pod), now))
      return Write{.action = dialects::RemoveJobFinalizer{pod}, .pod = *id};
    if (should_delete(*record)) return Write{.action = dialects::DeletePod{pod}, .pod = *id};
  }
  return std::nullopt;
}

void JobFinalizerController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  using enum Outcome::Kind;
  if (outcome.kind != Done && outcome.kind != Outdated)
    queue_.add(write.pod, now + (outcome.kind == Refused ? kPauseAfterRefusal : kPauseAfterError));
}

}  // namespace muster::controllers::recovery
