#include "assembly/timing.h"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "assembly/workloads.h"

namespace muster::assembly {
namespace {

using dialects::Fate;
using dialects::Phase;

void lower(std::optional<Duration>& limit, std::optional<Duration> other) {
  if (other && (!limit || other < limit)) limit = other;
}

// Its pods' own deadlines bound it only if each has one, and none is followed by another.
void add_pods(const Assembly& assembly, Timing& timing) {
  if (const dialects::Job* job = assembly.job.get()) {
    timing.grace_period = job->pods.common->grace_period;
    lower(timing.limit, job->deadline);
    if (job->completions <= job->parallelism) lower(timing.limit, job->pods.common->deadline);
    return;
  }
  if (const dialects::Framework* framework = assembly.framework.get()) {
    for (const dialects::Role& role : framework->roles)
      timing.grace_period = std::max(timing.grace_period, role.pods.common->grace_period);
    return lower(timing.limit, framework->deadline);
  }
  Duration longest{};
  for (const auto& [id, record] : assembly.pods) {
    timing.grace_period = std::max(timing.grace_period, record->pod.spec.common->grace_period);
    longest = std::max(longest, record->pod.spec.common->deadline.value_or(Duration::max()));
  }
  if (longest != Duration::max() && !assembly.pods.empty()) lower(timing.limit, longest);
}

bool has_started(const Assembly& assembly) {
  if (assembly.is_dispatched) return assembly.record && assembly.record->admitted();
  const auto runs = [](const auto& entry) { return entry.second->running(); };
  return assembly.waiting_pods == 0 &&
         (std::ranges::any_of(assembly.pods, runs) || std::ranges::any_of(assembly.extras, runs));
}

}  // namespace

// A Workload's limit cannot be changed while it is admitted, so the label counts.
std::optional<Duration> time_limit_of(const Assembly& assembly) {
  const dialects::Queueing* queueing = assembly.queueing();
  if (queueing) return queueing->time_limit;
  return assembly.record ? assembly.record->time_limit : std::nullopt;
}

// Any pod may be the one that saves for all, and stamps itself.
Checkpoints checkpoints_of(const Assembly& assembly) {
  Checkpoints checkpoints = assembly.time_wishes().checkpoints;
  for (const auto& [id, record] : assembly.pods) {
    const Checkpoints& own = record->pod.spec.common->time_wishes.checkpoints;
    checkpoints.stamped = std::max(checkpoints.stamped, own.stamped);
    if (checkpoints.interval == Duration::zero()) checkpoints.interval = own.interval;
  }
  return checkpoints;
}

Timing timing_of(const Assembly& assembly) {
  const dialects::TimeWishes& wishes = assembly.time_wishes();
  // A bare pod that is evicted is gone, and cannot be moved.
  Timing timing{.expected = wishes.expected,
                .backfills = wishes.backfills,
                .restartable = wishes.restartable && assembly.suspendable(),
                .is_service = assembly.framework && assembly.framework->is_service,
                .checkpoints = checkpoints_of(assembly)};
  timing.limit = time_limit_of(assembly);
  if (timing.limit && assembly.record) {
    timing.limit =
        std::max(Duration::zero(), *timing.limit - assembly.record->status.past_run_time);
  }
  add_pods(assembly, timing);
  if (!timing.limit && !timing.expected && assembly.queueing() && !assembly.annex) {
    timing.likeness = assembly.identity->space + '/' + likeness_of(assembly);
  }
  return timing;
}

std::string likeness_of(const Assembly& assembly) {
  const std::string& name = assembly.identity->name;
  const std::string stem = name.substr(0, name.find_last_not_of("0123456789-.") + 1);
  if (!assembly.job && assembly.submission()) {
    int64_t pods = assembly.group ? assembly.group->minimum : 0;
    for (const dialects::Role& role : assembly.framework ? std::span(assembly.framework->roles)
                                                         : std::span<const dialects::Role>())
      pods += role.minimum;
    const std::string& prefix = assembly.object()->name_prefix;
    return fmt::format("{} {} {}", prefix.empty() ? stem : prefix, assembly.kind_name(), pods);
  }
  if (assembly.identity->kind == Identity::Kind::PodGroup) {
    return fmt::format("{} {}", stem, assembly.first_pod().membership->total);
  }
  const dialects::Job* job = assembly.job.get();
  const std::string& prefix = (job ? job->metadata : assembly.first_pod().metadata).name_prefix;
  return fmt::format("{} {}x{}", prefix.empty() ? stem : prefix, job ? job->parallelism : 1,
                     static_cast<double>(assembly.pod_shape().thousandths()) / kWholeCard);
}

std::optional<Fate> fate_of(const Assembly& assembly) {
  if (!assembly.queueing() || assembly.is_part || !assembly.object()) return std::nullopt;
  const Phase phase = phase_of(assembly);
  if (phase == Phase::Succeeded) return Fate::Succeeded;
  if (phase == Phase::Failed && !assembly.suspendable() && !assembly.volcano_job()) {
    const auto has_failed = [](const auto& entry) {
      return entry.second->pod.phase == Phase::Failed && !entry.second->pod.metadata.deleting;
    };
    return std::ranges::any_of(assembly.pods, has_failed) ? std::optional(Fate::Failed)
                                                          : std::nullopt;
  }
  if (phase == Phase::Failed || deactivation_of(assembly)) return Fate::Failed;
  return has_started(assembly) ? Fate::Started : Fate::Waiting;
}

}  // namespace muster::assembly
