#include "sim/job_controller.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::sim {
namespace {

using dialects::Job;
using dialects::Phase;
using dialects::Pod;

constexpr Duration kBatchPeriod = std::chrono::seconds(1);

int64_t completions_done(const Job& job) {
  return job.indexed ? job.ended_indexes.size() : job.succeeded;
}

}  // namespace

JobController::JobController(Cluster& cluster, bool makes_groups)
    : cluster_(cluster), makes_groups_(makes_groups) {
  cluster.add_watcher(*this);
}

void JobController::changed(const dialects::Object& object) { follow(object, true); }

void JobController::deleted(const dialects::Object& object) { follow(object, false); }

void JobController::follow(const dialects::Object& object, bool exists) {
  if (const auto* pod = std::get_if<Pod>(&object)) pod_changed(*pod, !exists);
  if (const auto* job = std::get_if<Job>(&object)) agenda_.set(job->metadata.key(), cluster_.now());
  if (!gate_.follow(object, exists)) return;
  for (const std::string& job : std::exchange(refused_, {})) agenda_.set(job, cluster_.now());
}

void JobController::pod_changed(const Pod& pod, bool gone) {
  if (!pod.owner || pod.owner->kind != dialects::kJobOwner) return;
  const std::string job = pod.metadata.space + '/' + pod.owner->name;
  Brood& brood = broods_[job];
  if (pod.live() && !gone) {
    if (!brood.live.try_emplace(pod.metadata.key(), pod.completion_index.value_or(0)).second)
      return;
  } else {
    note_end(pod, gone, brood);
  }
  agenda_.set(job, cluster_.now());
}

void JobController::note_end(const Pod& pod, bool gone, Brood& brood) {
  const std::string key = pod.metadata.key();
  const int index = pod.completion_index.value_or(0);
  const bool was_live = brood.live.erase(key) > 0;
  const bool was_known = brood.terminating.erase(key) > 0 || was_live;
  if (!gone && !pod.ended()) brood.terminating.emplace(key, index);
  const bool counts = pod.tracked && !gone;
  const bool succeeded = pod.phase == Phase::Succeeded && !gone;
  if (succeeded && (was_known ? counts : !pod.metadata.deleting))
    brood.succeeded.emplace_back(key, index);
  brood.successes += was_known && succeeded && counts ? 1 : 0;
  brood.losses += was_live && !succeeded ? 1 : 0;
  counts ? static_cast<void>(brood.uncounted.insert(key))
         : static_cast<void>(brood.uncounted.erase(key));
}

void JobController::run() {
  while (const std::optional<std::string> key = agenda_.take_due(cluster_.now())) {
    Brood& brood = broods_[*key];
    const Time again = sync(*key, brood);
    // It has seen all that it did itself.
    const Job* job = cluster_.job(*key);
    const bool timed = job && job->deadline && !job->ended() && brood.started != kNever;
    agenda_.set(*key, std::min(again, timed ? brood.started + *job->deadline : kNever));
  }
}

Time JobController::sync(const std::string& key, Brood& brood) {
  const Job* stored = cluster_.job(key);
  if (!brood.uid.empty() && (!stored || stored->metadata.uid != brood.uid)) {
    cull(brood, 0);
    untrack_all(brood);
    keep_group(nullptr, brood);
    brood = {};
  }
  if (!stored || !stored->problem.empty() || stored->delegated) {
    untrack_all(brood);
    return kNever;
  }
  brood.uid = stored->metadata.uid;

  Job job = *stored;
  count_failures(job, brood);
  if (update_status(job, brood) || job.failed != stored->failed || job.phase != stored->phase)
    cluster_.update(job);
  keep_group(&job, brood);
  const int64_t done = completions_done(job);
  const int64_t wanted = job.wanted_pods(done);
  // Without a number of completions, the pods that are left finish by themselves.
  const bool winding_down = !job.completions && done > 0 && !job.suspended && !job.ended();
  if (!winding_down) cull(brood, wanted);
  if (job.ended()) untrack_all(brood);
  // The pods of another scheduler would wait for ever, and mean nothing here.
  const bool has_pods_here = cluster_.settings().answers_to(job.pods.common->scheduler) ||
                             !job.pods.node.empty() || job.pods.common->awaits_release;
  if (brood.counts_at != kNever || !has_pods_here) return brood.counts_at;
  return add_pods(job, brood, wanted);
}

// A pod that is deleted has failed, unless the Job waits to see how it ends.
void JobController::count_failures(Job& job, Brood& brood) {
  const Time now = cluster_.now();
  const Time due = std::min(std::exchange(brood.counts_at, kNever), now + kBatchPeriod);
  for (const std::string& key : std::set(brood.uncounted)) {
    const Pod& pod = *cluster_.pod(key);
    if (!pod.ended() && job.on_failure.replaces_only_ended) continue;
    if (pod.phase == Phase::Succeeded) {
      brood.retries.count_success();
    } else if (due > now) {
      brood.counts_at = due;
      continue;
    } else {
      brood.retries.count_failure(pod, job, now);
    }
    brood.uncounted.erase(key);
    cluster_.untrack_pod(key);
  }
}

void JobController::untrack_all(Brood& brood) {
  for (const std::string& key : std::exchange(brood.uncounted, {})) cluster_.untrack_pod(key);
  brood.counts_at = kNever;
}

void JobController::keep_group(const Job* job, Brood& brood) {
  const bool is_wanted = job && !job->ended();
  if (is_wanted == brood.group.has_value()) return;
  if (is_wanted) {
    if (!makes_groups_ || job->parallelism < 2 || !job->is_gang() || job->pods.common->link ||
        job->pods.common->tenancy || !brood.live.empty())
      return;
    brood.group = {job->metadata.space, job->metadata.name + '-' + job->metadata.uid};
  }
  for (const std::string_view type : {dialects::kGroupListType, dialects::kPodGroupType}) {
    dialects::PodGroup group = dialects::new_group(type, *brood.group);
    group.endpoint.version = "v1alpha2";
    if (is_wanted) group.minimum = job->parallelism;
    cluster_.perform({{}, std::move(group), {}, !is_wanted});
  }
  if (!is_wanted) brood.group.reset();
}

// Returns whether anything changed.
bool JobController::update_status(Job& job, Brood& brood) {
  if (job.ended()) return false;
  const bool progressed = !brood.succeeded.empty();
  if (progressed) {
    // A long Job would pile up its finished pods, so only the latest are kept.
    for (const std::string& pod : std::exchange(brood.counted, {})) {
      const Pod* known = cluster_.pod(pod);
      if (known && known->ended()) cluster_.erase_pod(pod);
    }
  }
  for (auto& [pod, index] : std::exchange(brood.succeeded, {})) {
    if (job.indexed) job.ended_indexes.add(index, index);
    brood.counted.push_back(std::move(pod));
  }
  // The status in a dump counts the finished pods in that dump already.
  job.succeeded =
      std::max(job.succeeded + std::exchange(brood.successes, 0), std::ssize(brood.counted));

  brood.started = job.suspended ? kNever : std::min(brood.started, cluster_.now());
  const int64_t done = completions_done(job);
  if (job.completions ? done >= *job.completions : done > 0 && brood.live.empty()) {
    job.phase = Phase::Succeeded;
    if (brood.retries.has_failed_indexes()) job.failure = "FailedIndexes";
  } else if (job.deadline && !job.suspended && brood.started + *job.deadline <= cluster_.now()) {
    job.failure = "DeadlineExceeded";
  } else if (brood.losses > kMaxLossesPerPod * std::max(job.parallelism, 1)) {
    job.failure = "TooManyDisruptions";
  }
  if (!job.failure.empty()) job.phase = Phase::Failed;
  return progressed || job.ended();
}

Time JobController::add_pods(const Job& job, Brood& brood, int64_t wanted) {
  std::set<int64_t> taken;
  for (const auto& [pod, index] : brood.live) taken.insert(index);
  int64_t lacking = wanted - std::ssize(brood.live);
  if (job.on_failure.replaces_only_ended) {
    for (const auto& [pod, index] : brood.terminating) taken.insert(index);
    lacking -= std::ssize(brood.terminating);
  }
  Time resumes = kNever;
  for (int64_t index = 0; lacking > 0; ++index) {
    if (job.indexed) index = job.ended_indexes.next_absent(index);
    if (job.indexed && taken.contains(index)) continue;
    --lacking;
    if (const Time pause_ends = brood.retries.resumes(job, index); pause_ends > cluster_.now()) {
      resumes = std::min(resumes, pause_ends);
    } else if (add_pod(job, brood, job.indexed ? index : brood.next_number)) {
      brood.next_number += job.indexed ? 0 : 1;
    } else {
      refused_.insert(job.metadata.key());
      break;
    }
  }
  return resumes;
}

bool JobController::add_pod(const Job& job, const Brood& brood, int64_t number) {
  const dialects::Metadata& owner = job.metadata;
  Pod pod = job.new_pod();
  if (!gate_.admits(pod)) return false;
  pod.metadata.name = fmt::format("{}-{}", owner.name, number);
  for (int attempt = 1; cluster_.pod(pod.metadata.key()); ++attempt) {
    pod.metadata.name = fmt::format("{}-{}-{}", owner.name, number, attempt);
  }
  if (brood.group) pod.spec.common.edit().link = {dialects::kPodGroupType, brood.group->name};
  if (job.indexed) {
    pod.completion_index = static_cast<int>(number);
    pod.spec.labels.set(dialects::kCompletionIndex, std::to_string(number));
  }
  cluster_.create(std::move(pod), cluster_.runs_for(owner.uid));
  return true;
}

// Those without a node go first, and then those with the highest index.
void JobController::cull(Brood& brood, int64_t wanted) {
  if (std::ssize(brood.live) <= wanted) return;
  std::vector<std::pair<std::string, int>> pods(brood.live.begin(), brood.live.end());
  std::ranges::stable_sort(pods, {}, [&](const auto& pod) {
    return std::pair(!cluster_.pod(pod.first)->bound(), pod.second);
  });
  for (const auto& [pod, index] : std::span(pods).subspan(wanted)) {
    cluster_.untrack_pod(pod);
    brood.live.erase(pod);
    cluster_.delete_pod(pod);
  }
}

}  // namespace muster::sim
