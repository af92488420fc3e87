#include "scheduler/controllers/recovery/job_finalizer_controller.h"

namespace muster::controllers::recovery {
namespace {

using namespace std::chrono_literals;
using cache::PodRecord;

constexpr Duration kPauseAfterError = 250ms;
constexpr Duration kPauseAfterRefusal = 5s;
constexpr Duration kTimeToDelete = 5s;

}  // namespace

bool would_cost_retry(const dialects::Pod& pod, const cache::Cache& cache) {
  const dialects::Job* job = pod.tracked ? cache.job_of(pod) : nullptr;
  return job && !job->ended() && !job->failure_policy.counts_disruptions();
}

Write evict_for_replacement(const PodRecord& ground_truth, std::string_view reason,
                            std::string message, const cache::Cache& cache) {
  return {Evict{.object = ground_truth.pod.metadata,
                .reason = std::string(reason),
                .message = std::move(message),
                .removes_job_finalizer = would_cost_retry(ground_truth.pod, cache)},
          ground_truth.entry->id, ground_truth.id};
}

bool JobFinalizerController::should_untrack(const PodRecord& ground_truth) const {
  const dialects::Pod& pod = ground_truth.pod;
  if (pod.live() || pod.phase == dialects::Phase::Succeeded || !ground_truth.root_owner->is_ours)
    return false;
  const bool is_disrupted = pod.disrupted || pod.rejected_for_capacity || pod.rejected_for_device ||
                            cache_.node_health().not_ready_since(pod.spec.node) != kNever;
  return is_disrupted && would_cost_retry(pod, cache_);
}

// Counts a disruption, and returns whether it is within the hourly limit. A Job that is disrupted
// wherever it starts needs the Job controller's backoff and retry limit.
bool JobFinalizerController::take_free_disruption(const dialects::Job& job, Time now) {
  constexpr int64_t kMostPerPodAndHour = 20;
  const auto [entry, added] = disruptions_.try_emplace(job.metadata.uid, DisruptionCount{now});
  DisruptionCount& count = entry->second;
  if (count.since + 1h < now) count = {now};
  const bool may = ++count.pods <= kMostPerPodAndHour * std::max(1, job.parallelism);
  if (added)
    std::erase_if(disruptions_, [&](const auto& one) { return one.second.since + 1h < now; });
  return may;
}

// Finds a pod whose eviction was interrupted after the finalizer was removed. The Job would not
// count that pod's result, so it must not run on.
bool JobFinalizerController::should_delete(const PodRecord& ground_truth) const {
  const dialects::Pod& pod = ground_truth.pod;
  return pod.is_being_replaced && pod.live() && !pod.tracked && cache_.job_of(pod);
}

// A kubelet reports the pods that a reboot has killed a second apart, which is just when the Job
// controller syncs. So the gang's other members on that node are replaced without waiting for their
// reports.
void JobFinalizerController::on_node_reboot(const PodRecord& lost, Time now) {
  if (!lost.pod.was_lost_in_reboot || cache_.job_of(lost.pod)->is_sweep()) return;
  for (const auto& [id, ground_truth] : lost.entry->pods) {
    const dialects::Pod& pod = ground_truth->pod;
    if (!ground_truth->running() || pod.spec.node != lost.pod.spec.node ||
        pod.started >= lost.pod.stopped || !would_cost_retry(pod, cache_))
      continue;
    rebooted_.insert(id);
    timer_queue_.set_no_later_than(id, now);
  }
}

void JobFinalizerController::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const PodId id : changes.pods) {
    const PodRecord* ground_truth = cache_.pod(id);
    if (!ground_truth || !ground_truth->root_owner) continue;
    if (should_untrack(*ground_truth)) {
      timer_queue_.set_no_later_than(id, now);
      on_node_reboot(*ground_truth, now);
    }
    if (should_delete(*ground_truth)) timer_queue_.set_no_later_than(id, now + kTimeToDelete);
  }
}

std::optional<Write> JobFinalizerController::next_write(Time now) {
  while (const std::optional<PodId> id = timer_queue_.take_due(now)) {
    const PodRecord* ground_truth = cache_.pod(*id);
    const bool was_rebooted = rebooted_.erase(*id) > 0;
    if (!ground_truth || !ground_truth->root_owner) continue;
    const dialects::ObjectMeta& pod = ground_truth->pod.metadata;
    if (was_rebooted && ground_truth->running()) {
      return evict_for_replacement(*ground_truth, dialects::kNodeFailureReason,
                                   ground_truth->pod.spec.node + " was rebooted", cache_);
    }
    if (should_untrack(*ground_truth) &&
        take_free_disruption(*cache_.job_of(ground_truth->pod), now))
      return Write{.any_write = RemoveJobFinalizer{pod}, .pod = *id};
    if (should_delete(*ground_truth))
      return Write{.any_write = GenericWrite{pod, GenericWrite::Verb::Delete, "v1", "pods"},
                   .pod = *id};
  }
  return std::nullopt;
}

void JobFinalizerController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  using enum Outcome::Kind;
  if (outcome.kind != Done && outcome.kind != Outdated)
    timer_queue_.set_no_later_than(
        write.pod, now + (outcome.kind == Refused ? kPauseAfterRefusal : kPauseAfterError));
}

}  // namespace muster::controllers::recovery
