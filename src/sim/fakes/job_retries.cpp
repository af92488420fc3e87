#include "sim/fakes/job_retries.h"

#include <algorithm>

#include "model/backoff.h"

namespace muster::sim {
namespace {

constexpr ExponentialBackoff kJobPodBackoff{std::chrono::seconds(10), std::chrono::minutes(10)};

}  // namespace

// A failure that the policy ignores still lengthens the backoff.
void JobRetries::count_failure(const dialects::Pod& pod, dialects::Job& job, Time now) {
  using Action = dialects::JobFailurePolicy::Action;
  const dialects::JobFailurePolicy& policy = job.failure_policy;
  const int index = pod.completion_index.value_or(0);
  Streak& streak = policy.backoff_limit_per_index ? by_index_[index] : of_job_;
  ++streak.failures;
  streak.last = std::min(pod.stopped, now);
  const Action action = policy.action_for(pod);
  if (action == Action::Ignore) return;
  ++job.failed;
  if (policy.backoff_limit_per_index &&
      (action == Action::FailIndex || ++streak.counted > policy.backoff_limit_per_index)) {
    job.ended_indexes.add(index, index);
    ++failed_indexes_;
  }
  if (job.ended()) return;
  if (failed_indexes_ > policy.max_failed_indexes.value_or(INT64_MAX))
    job.failure = "MaxFailedIndexesExceeded";
  if (job.failed > policy.backoff_limit) job.failure = "BackoffLimitExceeded";
  if (action == Action::FailJob) job.failure = "PodFailurePolicy";
  if (!job.failure.empty()) job.phase = dialects::Phase::Failed;
}

Time JobRetries::resumes(const dialects::Job& job, int64_t index) const {
  const Streak* streak = &of_job_;
  if (job.failure_policy.backoff_limit_per_index) {
    const auto own = by_index_.find(index);
    if (own != by_index_.end()) streak = &own->second;
  }
  if (streak->failures == 0) return {};
  return streak->last + kJobPodBackoff.for_retry(streak->failures - 1);
}

}  // namespace muster::sim
