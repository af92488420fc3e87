#include "scheduler/cache/timing.h"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "scheduler/cache/workloads.h"

namespace muster::cache {
namespace {

using dialects::Phase;
using dialects::RunOutcome;

void lower(std::optional<Duration>& limit, std::optional<Duration> other) {
  if (other && (!limit || other < limit)) limit = other;
}

// Adds the grace period and the deadline. The deadlines of bare pods limit the workload only if
// every pod has one.
void add_pods(const WorkloadEntry& entry, Timing& timing) {
  if (const dialects::Job* job = entry.job.get()) {
    timing.grace_period = job->pods.common->grace_period;
    lower(timing.limit, job->deadline);
    if (job->completions <= job->parallelism) lower(timing.limit, job->pods.common->deadline);
    return;
  }
  if (const dialects::FrameworkJob* framework = entry.framework.get()) {
    for (const dialects::Role& role : framework->roles)
      timing.grace_period = std::max(timing.grace_period, role.pods.common->grace_period);
    return lower(timing.limit, framework->deadline);
  }
  Duration longest{};
  for (const auto& [id, record] : entry.pods) {
    timing.grace_period = std::max(timing.grace_period, record->pod.spec.common->grace_period);
    longest = std::max(longest, record->pod.spec.common->deadline.value_or(Duration::max()));
  }
  if (longest != Duration::max() && !entry.pods.empty()) lower(timing.limit, longest);
}

bool has_started(const WorkloadEntry& assembly) {
  if (assembly.is_dispatched) return assembly.kueue_workload && assembly.kueue_workload->admitted();
  const auto runs = [](const auto& entry) { return entry.second->running(); };
  return assembly.waiting_pods == 0 && (std::ranges::any_of(assembly.pods, runs) ||
                                        std::ranges::any_of(assembly.child_pods, runs));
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
  const dialects::TimingOptions& wishes = entry.timing_options();
  // Only suspendable work can be restarted: an evicted bare pod is gone.
  Timing timing{.expected = wishes.expected,
                .backfills = wishes.backfills,
                .restartable = wishes.restartable && entry.suspendable(),
                .is_service = entry.framework && entry.framework->is_service,
                .checkpoints = checkpoints_of(entry)};
  timing.limit = time_limit_of(entry);
  if (timing.limit && entry.kueue_workload) {
    timing.limit =
        std::max(Duration::zero(), *timing.limit - entry.kueue_workload->status.past_run_time);
  }
  add_pods(entry, timing);
  if (!timing.limit && !timing.expected && entry.queue_request() && !entry.as_child) {
    timing.runtime_key = entry.key->ns + '/' + runtime_key_of(entry);
  }
  return timing;
}

std::string runtime_key_of(const WorkloadEntry& entry) {
  const std::string& name = entry.key->name;
  const std::string stem = name.substr(0, name.find_last_not_of("0123456789-.") + 1);
  if (!entry.job && entry.owner_object()) {
    int64_t pods = entry.group ? entry.group->minimum : 0;
    for (const dialects::Role& role :
         entry.framework ? std::span(entry.framework->roles) : std::span<const dialects::Role>())
      pods += role.minimum;
    const std::string& prefix = entry.metadata()->name_prefix;
    return fmt::format("{} {} {}", prefix.empty() ? stem : prefix, entry.kind_name(), pods);
  }
  if (entry.key->kind == WorkloadKey::Kind::PodGroup) {
    return fmt::format("{} {}", stem, entry.first_pod().membership->total);
  }
  const dialects::Job* job = entry.job.get();
  const std::string& prefix = (job ? job->metadata : entry.first_pod().metadata).name_prefix;
  return fmt::format("{} {}x{}", prefix.empty() ? stem : prefix, job ? job->parallelism : 1,
                     static_cast<double>(entry.pod_shape().thousandths()) / kWholeCard);
}

std::optional<RunOutcome> run_outcome_of(const WorkloadEntry& assembly) {
  if (!assembly.queue_request() || assembly.is_part || !assembly.metadata()) return std::nullopt;
  const Phase phase = phase_of(assembly);
  if (phase == Phase::Succeeded) return RunOutcome::Succeeded;
  if (phase == Phase::Failed && !assembly.suspendable() && !assembly.volcano_job()) {
    const auto has_failed = [](const auto& entry) {
      return entry.second->pod.phase == Phase::Failed && !entry.second->pod.metadata.deleting;
    };
    return std::ranges::any_of(assembly.pods, has_failed) ? std::optional(RunOutcome::Failed)
                                                          : std::nullopt;
  }
  if (phase == Phase::Failed || deactivation_of(assembly)) return RunOutcome::Failed;
  return has_started(assembly) ? RunOutcome::Started : RunOutcome::Waiting;
}

}  // namespace muster::cache
