#include "scheduler/cache/owners/batch_job_owner.h"

#include <algorithm>
#include <utility>

#include "scheduler/cache/gangs/growth.h"
#include "scheduler/cache/owners/batch_job_pods.h"
#include "scheduler/cache/timing.h"

namespace muster::cache {
namespace {

using dialects::Job;

OwnerTraits traits_of(const Job& job) {
  return {.gang_mode = dialects::GangMode::IfQueued,
          .min_pods = job.min_parallelism,
          .has_templates = true,
          .joins_pod_group = !job.membership.group.empty(),
          .edits_template = true,
          .has_late_pods = false,
          .recreates_pods = true,
          .needs_all_pods = !job.is_sweep(),
          .is_sweep = job.is_sweep(),
          .has_independent_pods = job.has_independent_pods(),
          .runs_pods_in_turn = job.completions > job.parallelism};
}

// Whether the Job's failure policy lets this many pods be evicted at once, whichever signal ends
// them, and still leaves a retry for a failure of the Job's own.
bool has_retries_for_drain(const Job& job, int64_t pods) {
  constexpr int kKilled = 137;
  constexpr int kTerminated = 143;
  const auto tolerates = [&](int exit_code) {
    using enum dialects::JobFailurePolicy::Action;
    const auto action =
        job.failure_policy.action_for({.metadata = {}, .exit_code = exit_code, .disrupted = true});
    return action == Ignore || (action == Count && job.retries_left() > pods);
  };
  return tolerates(kKilled) && tolerates(kTerminated);
}

}  // namespace

BatchJobOwner::BatchJobOwner(Job job)
    : WorkloadOwner(traits_of(job)),
      job_(std::move(job)),
      role_{.name = std::string(kOnlyPodSet),
            .pods = job_.pods,
            .replicas = job_.parallelism,
            .minimum = static_cast<int>(job_.pods_when_running(0))} {}

const std::string* BatchJobOwner::status_message() const {
  return job_.ended() ? &job_.failure : nullptr;
}

dialects::Pod BatchJobOwner::new_pod(const dialects::Role& /*role*/) const {
  return job_.new_pod();
}

std::vector<const dialects::PodTemplate*> BatchJobOwner::templates_of(
    const dialects::Pod& /*pod*/) const {
  return {&job_.pods};
}

std::vector<PodsOfShape> BatchJobOwner::declared_pods(const WorkloadEntry& entry) const {
  return {{&entry.pod_shape(), job_.parallelism}};
}

std::string BatchJobOwner::describe_size(const WorkloadEntry& entry) const {
  return describe_equal_pods(job_.parallelism, entry.pod_shape());
}

// The pods' own deadline limits the Job only if no pod is followed by another.
std::optional<Duration> BatchJobOwner::deadline(const WorkloadEntry& /*entry*/) const {
  return traits().runs_pods_in_turn ? job_.deadline
                                    : shorter_limit(job_.deadline, job_.pods.common->deadline);
}

bool BatchJobOwner::starts_whole(const WorkloadEntry& entry) const {
  return job_.is_gang() || !entry.queue.empty();
}

// Most Jobs are one workload. Only an elastic gang has increments, and only Volcano's and
// YuniKorn's queues charge the pods of other Jobs one by one.
bool BatchJobOwner::needs_split(const WorkloadEntry& entry) const {
  if (!job_.error.empty() || job_.ended()) return false;
  return starts_whole(entry) ? job_.queue_request.elastic
                             : static_cast<bool>(entry.queue_placement);
}

GangSplit BatchJobOwner::split(WorkloadEntry& entry, const PodRecords& pods,
                               const SplitContext& context) const {
  return split_job(entry, job_, pods, context);
}

std::optional<PositionRange> BatchJobOwner::positions_of(const WorkloadEntry& /*entry*/,
                                                         const dialects::Pod& pod) const {
  if (!pod.owner || is_different_object(job_.metadata, *pod.owner)) return std::nullopt;
  if (!pod.completion_index) return PositionRange{};
  if (*pod.completion_index >= kMaxWorkloadPods) return std::nullopt;
  return PositionRange{"", *pod.completion_index, 1};
}

// A running elastic gang keeps the size that it started with, so growth changes nothing.
bool BatchJobOwner::keeps_quorum(const dialects::Object& next) const {
  std::optional<Job> after = copy_at_version_of(job_, next);
  if (!after) return false;
  share_equal_template(job_.pods, after->pods);
  if (after->queue_request.elastic && after->is_gang() == job_.is_gang() &&
      after->parallelism >= job_.parallelism && after->completions >= job_.completions) {
    after->parallelism = job_.parallelism;
    after->completions = job_.completions;
  }
  return *after == job_;
}

bool BatchJobOwner::may_get_default_queue(const Settings& settings) const {
  return !job_.has_parent() && names_scheduler(settings);
}

std::vector<dialects::PodSetSpec> BatchJobOwner::pod_sets(const WorkloadEntry& /*entry*/,
                                                          const Workload& /*workload*/) const {
  dialects::PodSetSpec spec{role_.name, role_.minimum, {}, job_.pods};
  if (job_.min_parallelism && job_.min_parallelism < spec.count)
    spec.min_count = job_.min_parallelism;
  return {std::move(spec)};
}

// After a partial admission the Job has the admitted count, and not the pod set's.
bool BatchJobOwner::is_resized(const dialects::KueueWorkload& admitted) const {
  const std::vector<PodSetAssignment>& assignments = admitted.status.admission->pod_sets;
  if (job_.queue_request.elastic || admitted.pod_sets.size() != 1 || assignments.size() != 1)
    return false;
  return role_.minimum != admitted.pod_sets[0].count && role_.minimum != assignments[0].pods;
}

dialects::AnyWrite BatchJobOwner::resume(const dialects::KueueWorkload& admitted,
                                         std::span<const dialects::PodEdits> edits,
                                         const Settings& settings) const {
  const int admitted_count = admitted.status.admission->pod_sets.at(0).pods;
  dialects::EditJob edit =
      reset_template(admitted, job_.min_parallelism ? admitted_count : job_.parallelism);
  edit.edits = edits[0];
  edit.gates = names_another_scheduler(settings);
  edit.resumes = true;
  return edit;
}

std::optional<dialects::AnyWrite> BatchJobOwner::restore(
    const dialects::KueueWorkload& evicted) const {
  const int admitted_count = evicted.status.admission->pod_sets.at(0).pods;
  const bool was_partial = job_.min_parallelism && job_.parallelism == admitted_count;
  dialects::EditJob edit =
      reset_template(evicted, was_partial ? evicted.pod_sets.at(0).count : job_.parallelism);
  if (edit.parallelism == job_.parallelism &&
      dialects::same_scheduling_directives(edit.current, edit.original))
    return std::nullopt;
  return edit;
}

// A user can edit the template only while the Job is suspended and has no start time. In any other
// state a changed template is the work of a resume.
std::optional<dialects::AnyWrite> BatchJobOwner::undo_late_resume(
    const dialects::KueueWorkload& pending) const {
  if ((job_.suspended && !job_.has_start_time) ||
      dialects::same_scheduling_directives(job_.pods, pending.pod_sets.at(0).pods))
    return std::nullopt;
  if (!job_.suspended) return set_suspended(true);
  return reset_template(pending, job_.parallelism);
}

dialects::EditJob BatchJobOwner::reset_template(const dialects::KueueWorkload& workload,
                                                int parallelism) const {
  const bool changes_completions =
      job_.completions_equal_parallelism && parallelism != job_.parallelism;
  return {.object = job_.metadata,
          .has_start_time = job_.has_start_time,
          .current = job_.pods,
          .original = workload.pod_sets.at(0).pods,
          .parallelism = parallelism,
          .completions = changes_completions ? parallelism : job_.completions};
}

bool BatchJobOwner::survives_evictions(size_t pods) const {
  return !job_.failure_policy.counts_disruptions() ||
         std::cmp_greater_equal(job_.retries_left(), pods);
}

// The engine protects only the gangs that Muster schedules, so other gangs are refused here.
WorkloadOwner::Drain BatchJobOwner::drain_safety(const WorkloadEntry& entry) const {
  const int64_t pods = std::min<int64_t>(std::ssize(entry.pods), job_.parallelism);
  const bool is_others_gang = job_.is_gang() && pods > 1 && !entry.is_ours;
  return is_others_gang || !has_retries_for_drain(job_, pods) ? Drain::Never : Drain::Safe;
}

}  // namespace muster::cache
