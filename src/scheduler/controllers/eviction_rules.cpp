#include "scheduler/controllers/eviction_rules.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "dialects/kueue/recorded_eviction.h"
#include "model/backoff.h"
#include "scheduler/cache/timing.h"
#include "scheduler/cache/workload_progress.h"
#include "scheduler/status/messages.h"
#include "scheduler/status/reasons.h"

namespace muster::controllers {
namespace {

EvictionReason exempt(EvictionReason eviction) {
  eviction.is_exempt = true;
  return eviction;
}

}  // namespace

std::optional<EvictionReason> EvictionRules::find() {
  if (auto eviction = check_deactivation()) return exempt(std::move(*eviction));
  if (auto eviction = check_engine()) return exempt(std::move(*eviction));
  if (auto eviction = check_failed_start()) return exempt(std::move(*eviction));
  if (auto eviction = check_stopped_queues()) return eviction;
  if (auto eviction = check_admission_checks()) return eviction;
  if (auto eviction = check_pods()) return eviction;
  if (!kueue_workload_.admitted()) return std::nullopt;
  if (auto eviction = check_handover_timeout()) return eviction;
  return check_ready_timeout();
}

std::optional<EvictionReason> EvictionRules::check_deactivation() {
  const dialects::WorkloadStatus& status = kueue_workload_.status;
  if (!kueue_workload_.spec.active) return EvictionReason{"Deactivated", "was deactivated"};
  // Muster resumes a dispatched owner before it sets PodsReady, so this suspension is a user's.
  if (entry_.is_dispatched && status.conditions.is_true("PodsReady") &&
      entry_.owner->is_suspended())
    return EvictionReason{"Deactivated", dialects::kSuspendedByUserMessage};
  const std::optional<Duration> limit = cache::time_limit_of(entry_);
  if (!limit || !kueue_workload_.admitted() ||
      !is_due(admitted_at() + *limit - status.past_run_time))
    return std::nullopt;
  return EvictionReason{"Deactivated",
                        "ran for its maximum execution time of " + format_duration(*limit)};
}

std::optional<EvictionReason> EvictionRules::check_engine() const {
  const Eviction* eviction = engine_.eviction(entry_.id);
  if (!eviction) return std::nullopt;
  std::string message = status::describe(*eviction);
  if (eviction->cause == Eviction::Cause::PartialGangTimeout)
    return for_partial_gang(std::move(message));
  if (eviction->cause == Eviction::Cause::CannotStart) return with_backoff(std::move(message));
  const status::EvictionReasonNames names = status::names_of(eviction->cause);
  return EvictionReason{
      .reason = names.evicted, .message = std::move(message), .preempted = names.preempted};
}

// A gang of which some pods run is left to the engine's timeout for partial gangs.
std::optional<EvictionReason> EvictionRules::check_failed_start() const {
  using enum cache::FailedWrite::Kind;
  const bool cannot_start = (entry_.is_backing_off(Start, now_) && !entry_.has_running_pods()) ||
                            (entry_.is_backing_off(Resume, now_) && entry_.owner->is_suspended());
  if (!cannot_start) return std::nullopt;
  return with_backoff(entry_.failed_write->message, "FailedToStart");
}

std::optional<EvictionReason> EvictionRules::check_stopped_queues() const {
  using dialects::StopPolicy;
  const auto evicts = [&](StopPolicy policy) {
    return policy == StopPolicy::HoldAndDrain ||
           (policy == StopPolicy::Hold && !kueue_workload_.admitted());
  };
  const dialects::QueueRoute route = queues_.route(entry_.key->ns, entry_.queue);
  if (evicts(route.cluster_stop))
    return EvictionReason{"ClusterQueueStopped", "was in a ClusterQueue that was stopped"};
  if (evicts(route.local_stop))
    return EvictionReason{"LocalQueueStopped", "was in a LocalQueue that was stopped"};
  return std::nullopt;
}

std::optional<EvictionReason> EvictionRules::check_admission_checks() const {
  using enum dialects::AdmissionCheckState::State;
  for (const dialects::AdmissionCheckState& check : kueue_workload_.status.checks) {
    if (check.state != Rejected && check.state != Retry) continue;
    const std::string cause =
        fmt::format("by the admission check {}: {}", check.name, check.message);
    if (check.state == Rejected) return EvictionReason{"Deactivated", "was rejected " + cause};
    EvictionReason eviction{"AdmissionCheck", "was sent back " + cause, entry_.is_dispatched};
    if (check.requeue_after > Duration::zero()) eviction.requeue_at = now_ + check.requeue_after;
    return eviction;
  }
  if (entry_.is_dispatched && kueue_workload_.status.cluster.empty() &&
      !queues_.dispatch_check(kueue_workload_))
    return EvictionReason{"AdmissionCheck", "has no admission check that would dispatch it"};
  return std::nullopt;
}

std::optional<EvictionReason> EvictionRules::check_pods() const {
  if (entry_.owner->is_resized(kueue_workload_))
    return EvictionReason{"OutOfSync", "was given another number of pods"};
  const Workload* workload = engine_.workload(entry_.id);
  if (workload && cache::outgrows_kueue_workload(entry_, *workload))
    return EvictionReason{"OutOfSync", "has pods that its quota was not given for"};
  if (cache::has_lost_all_pods(entry_)) return exempt({"NodeFailures", "lost all its pods"});
  return std::nullopt;
}

// Another scheduler has only so long to bind a pod to the node that Muster named.
std::optional<EvictionReason> EvictionRules::check_handover_timeout() {
  for (const auto& [id, record] : entry_.pods) {
    const dialects::Pod& pod = record->pod;
    if (record->waiting() && !pod.handed_node.empty() &&
        is_due(std::max(admitted_at(), pod.metadata.created) + gang_timeout_)) {
      return for_partial_gang(fmt::format("had a pod that {} did not bind to {}",
                                          pod.spec.common->scheduler, pod.handed_node));
    }
  }
  return std::nullopt;
}

// Kueue's waitForPodsReady. Independent pods that run lose nothing by another's absence.
std::optional<EvictionReason> EvictionRules::check_ready_timeout() {
  const dialects::Condition* ready = kueue_workload_.status.conditions.find("PodsReady");
  if (!ready || ready->is_true) return std::nullopt;
  const bool recovers = ready->reason == "WaitForRecovery";
  if (recovers && entry_.owner->traits().has_independent_pods && cache::is_running_sweep(entry_))
    return std::nullopt;
  const std::optional<Duration> timeout =
      recovers ? readiness_.recovery_timeout : readiness_.timeout;
  if (!timeout || !is_due((recovers ? ready->since : admitted_at()) + *timeout))
    return std::nullopt;
  return with_backoff("did not have all its pods ready within " + format_duration(*timeout));
}

// A gang that has run is queued again at once. One that never started may well fail again.
EvictionReason EvictionRules::for_partial_gang(std::string message) const {
  if (kueue_workload_.status.conditions.reason("PodsReady") == "WaitForStart")
    return with_backoff(std::move(message));
  return {"NodeFailures", std::move(message)};
}

EvictionReason EvictionRules::with_backoff(std::string message, const char* reason) const {
  const int retries = kueue_workload_.status.retries;
  if (readiness_.max_retries && retries >= readiness_.max_retries) {
    return {.reason = "Deactivated",
            .message = std::move(message) + ", and has no retries left",
            .uses_retry = true};
  }
  const ExponentialBackoff backoff{readiness_.base_backoff, readiness_.max_backoff};
  return {.reason = reason,
          .message = std::move(message),
          .uses_retry = true,
          .requeue_at = now_ + backoff.for_retry(retries)};
}

Time EvictionRules::admitted_at() const {
  return kueue_workload_.status.conditions.find("Admitted")->since;
}

bool EvictionRules::is_due(Time time) {
  if (time > now_) next_deadline_ = std::min(next_deadline_, time);
  return time <= now_;
}

}  // namespace muster::controllers
