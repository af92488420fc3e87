#include "scheduler/cache/timing.h"

#include <algorithm>

#include <fmt/format.h>

#include "scheduler/cache/workload_progress.h"

namespace muster::cache {
namespace {

using dialects::Phase;
using dialects::RunOutcome;

Duration longest_grace_period(const WorkloadEntry& entry) {
  Duration longest{};
  for (const dialects::Role& role : entry.owner->roles())
    longest = std::max(longest, role.pods.common->grace_period);
  if (entry.owner->traits().has_templates) return longest;
  for (const auto& [id, record] : entry.pods)
    longest = std::max(longest, record->pod.spec.common->grace_period);
  return longest;
}

bool has_started(const WorkloadEntry& entry) {
  if (entry.is_dispatched) return entry.kueue_workload && entry.kueue_workload->admitted();
  const auto runs = [](const auto& item) { return item.second->running(); };
  return entry.waiting_pods == 0 &&
         (entry.has_running_pods() || std::ranges::any_of(entry.child_pods, runs));
}

}  // namespace

// A Kueue Workload's limit cannot be changed while it is admitted, so the owner's label takes
// precedence.
std::optional<Duration> time_limit_of(const WorkloadEntry& entry) {
  const dialects::QueueRequest* queue_request = entry.queue_request();
  if (queue_request) return queue_request->time_limit;
  return entry.kueue_workload ? entry.kueue_workload->time_limit : std::nullopt;
}

// Any pod may save the checkpoint for all, and annotates only itself.
Checkpoints checkpoints_of(const WorkloadEntry& entry) {
  Checkpoints checkpoints = entry.timing_options().checkpoints;
  for (const auto& [id, record] : entry.pods) {
    const Checkpoints& own = record->pod.spec.common->timing_options.checkpoints;
    checkpoints.stamped = std::max(checkpoints.stamped, own.stamped);
    if (checkpoints.interval == Duration::zero()) checkpoints.interval = own.interval;
  }
  return checkpoints;
}

Timing timing_of(const WorkloadEntry& entry) {
  const dialects::TimingOptions& options = entry.timing_options();
  // Only suspendable work can be restarted: an evicted bare pod is gone.
  Timing timing{.expected = options.expected,
                .grace_period = longest_grace_period(entry),
                .backfills = options.backfills,
                .restartable = options.restartable && entry.suspendable(),
                .is_service = entry.owner->traits().is_service,
                .checkpoints = checkpoints_of(entry)};
  timing.limit = time_limit_of(entry);
  if (timing.limit && entry.kueue_workload) {
    timing.limit =
        std::max(Duration::zero(), *timing.limit - entry.kueue_workload->status.past_run_time);
  }
  timing.limit = shorter_limit(timing.limit, entry.owner->deadline(entry));
  if (!timing.limit && !timing.expected && entry.queue_request() && !entry.as_child) {
    timing.runtime_key = entry.key->ns + '/' + runtime_key_of(entry);
  }
  return timing;
}

// The generateName of a bare group's pods says nothing about the group.
std::string runtime_key_of(const WorkloadEntry& entry) {
  const std::string& name = entry.key->name;
  const bool is_bare_group =
      entry.key->kind == WorkloadKey::Kind::PodGroup && !entry.owner_object();
  std::string stem = is_bare_group ? "" : entry.metadata()->name_prefix;
  if (stem.empty()) stem = name.substr(0, name.find_last_not_of("0123456789-.") + 1);
  return stem + ' ' + entry.owner->describe_size(entry);
}

std::optional<RunOutcome> run_outcome_of(const WorkloadEntry& entry) {
  if (!entry.queue_request() || entry.is_part || !entry.metadata()) return std::nullopt;
  const Phase phase = phase_of(entry);
  if (phase == Phase::Succeeded) return RunOutcome::Succeeded;
  if (phase == Phase::Failed && !entry.suspendable() && !entry.owner->traits().reports_failure) {
    const auto has_failed = [](const auto& item) {
      return item.second->pod.phase == Phase::Failed && !item.second->pod.metadata.deleting;
    };
    return std::ranges::any_of(entry.pods, has_failed) ? std::optional(RunOutcome::Failed)
                                                       : std::nullopt;
  }
  if (phase == Phase::Failed || deactivation_of(entry)) return RunOutcome::Failed;
  return has_started(entry) ? RunOutcome::Started : RunOutcome::Waiting;
}

std::optional<Duration> shorter_limit(std::optional<Duration> left, std::optional<Duration> right) {
  return right && (!left || right < left) ? right : left;
}

std::string describe_equal_pods(int count, const PodShape& shape) {
  return fmt::format("{}x{}", count, static_cast<double>(shape.thousandths()) / kWholeCard);
}

}  // namespace muster::cache
