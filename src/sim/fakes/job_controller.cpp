#include "sim/fakes/job_controller.h"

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

FakeJobController::FakeJobController(FakeApiServer& server, bool makes_groups)
    : server_(server), makes_groups_(makes_groups) {
  server.add_watcher(*this);
}

void FakeJobController::changed(const dialects::Object& object) { on_change(object, true); }

void FakeJobController::deleted(const dialects::Object& object) { on_change(object, false); }

void FakeJobController::on_change(const dialects::Object& object, bool exists) {
  if (const auto* pod = std::get_if<Pod>(&object)) pod_changed(*pod, !exists);
  if (const auto* job = std::get_if<Job>(&object)) timers_.set(job->metadata.key(), server_.now());
  if (!quota_admission_.on_change(object, exists)) return;
  for (const std::string& job : std::exchange(refused_, {})) timers_.set(job, server_.now());
}

void FakeJobController::pod_changed(const Pod& pod, bool gone) {
  if (!pod.owner || pod.owner->kind != dialects::kJobOwner) return;
  const std::string job = pod.metadata.ns + '/' + pod.owner->name;
  OwnedPods& owned = pods_by_job_[job];
  if (pod.live() && !gone) {
    if (!owned.live.try_emplace(pod.metadata.key(), pod.completion_index.value_or(0)).second)
      return;
  } else {
    record_end(pod, gone, owned);
  }
  timers_.set(job, server_.now());
}

void FakeJobController::record_end(const Pod& pod, bool gone, OwnedPods& owned) {
  const std::string key = pod.metadata.key();
  const int index = pod.completion_index.value_or(0);
  const bool was_live = owned.live.erase(key) > 0;
  const bool was_known = owned.terminating.erase(key) > 0 || was_live;
  if (!gone && !pod.ended()) owned.terminating.emplace(key, index);
  const bool counts = pod.tracked && !gone;
  const bool succeeded = pod.phase == Phase::Succeeded && !gone;
  if (succeeded && (was_known ? counts : !pod.metadata.deleting))
    owned.succeeded.emplace_back(key, index);
  owned.successes += was_known && succeeded && counts ? 1 : 0;
  owned.losses += was_live && !succeeded ? 1 : 0;
  counts ? static_cast<void>(owned.uncounted.insert(key))
         : static_cast<void>(owned.uncounted.erase(key));
}

void FakeJobController::run() {
  while (const std::optional<std::string> key = timers_.take_due(server_.now())) {
    OwnedPods& owned = pods_by_job_[*key];
    const Time again = sync(*key, owned);
    // This overrides the timer that the sync's own changes have set, since the sync has accounted
    // for them.
    const Job* job = server_.job(*key);
    const bool timed = job && job->deadline && !job->ended() && owned.started != kNever;
    timers_.set(*key, std::min(again, timed ? owned.started + *job->deadline : kNever));
  }
}

Time FakeJobController::sync(const std::string& key, OwnedPods& owned) {
  const Job* stored = server_.job(key);
  if (!owned.uid.empty() && (!stored || stored->metadata.uid != owned.uid)) {
    delete_excess_pods(owned, 0);
    remove_finalizers(owned);
    sync_pod_group(nullptr, owned);
    owned = {};
  }
  if (!stored || !stored->error.empty() || stored->delegated) {
    remove_finalizers(owned);
    return kNever;
  }
  owned.uid = stored->metadata.uid;

  Job job = *stored;
  count_failures(job, owned);
  if (update_status(job, owned) || job.failed != stored->failed || job.phase != stored->phase)
    server_.update(job);
  sync_pod_group(&job, owned);
  const int64_t done = completions_done(job);
  const int64_t wanted = job.wanted_pods(done);
  // A Job without a number of completions lets its other pods finish once one has succeeded.
  const bool winding_down = !job.completions && done > 0 && !job.suspended && !job.ended();
  if (!winding_down) delete_excess_pods(owned, wanted);
  if (job.ended()) remove_finalizers(owned);
  // Pods of another scheduler would stay pending for ever, so they are not created.
  const bool has_pods_here = server_.settings().is_own_scheduler_name(job.pods.common->scheduler) ||
                             !job.pods.node.empty() || job.pods.common->has_admission_gate;
  if (owned.counts_at != kNever || !has_pods_here) return owned.counts_at;
  return add_pods(job, owned, wanted);
}

// A deleted pod counts as failed at once, unless the Job's policy waits to see how the pod ends.
void FakeJobController::count_failures(Job& job, OwnedPods& owned) {
  const Time now = server_.now();
  const Time due = std::min(std::exchange(owned.counts_at, kNever), now + kBatchPeriod);
  for (const std::string& key : std::set(owned.uncounted)) {
    const Pod& pod = *server_.pod(key);
    if (!pod.ended() && job.failure_policy.replaces_only_ended) continue;
    if (pod.phase == Phase::Succeeded) {
      owned.retries.count_success();
    } else if (due > now) {
      owned.counts_at = due;
      continue;
    } else {
      owned.retries.count_failure(pod, job, now);
    }
    owned.uncounted.erase(key);
    server_.remove_job_finalizer(key);
  }
}

void FakeJobController::remove_finalizers(OwnedPods& owned) {
  for (const std::string& key : std::exchange(owned.uncounted, {}))
    server_.remove_job_finalizer(key);
  owned.counts_at = kNever;
}

void FakeJobController::sync_pod_group(const Job* job, OwnedPods& owned) {
  const bool is_wanted = job && !job->ended();
  if (is_wanted == owned.group.has_value()) return;
  if (is_wanted) {
    if (!makes_groups_ || job->parallelism < 2 || !job->is_gang() || job->pods.common->link ||
        job->pods.common->queue_annotations || !owned.live.empty())
      return;
    owned.group = {job->metadata.ns, job->metadata.name + '-' + job->metadata.uid};
  }
  for (const std::string_view type : {dialects::kGroupListType, dialects::kPodGroupType}) {
    dialects::PodGroup group = dialects::new_group(type, *owned.group);
    group.endpoint.version = "v1alpha2";
    if (is_wanted) group.minimum = job->parallelism;
    server_.perform({{}, std::move(group), {}, !is_wanted});
  }
  if (!is_wanted) owned.group.reset();
}

// Returns whether the status changed.
bool FakeJobController::update_status(Job& job, OwnedPods& owned) {
  if (job.ended()) return false;
  const bool progressed = !owned.succeeded.empty();
  if (progressed) {
    // Only the latest finished pods are kept, since a long Job would pile them up.
    for (const std::string& pod : std::exchange(owned.counted, {})) {
      const Pod* known = server_.pod(pod);
      if (known && known->ended()) server_.erase_pod(pod);
    }
  }
  for (auto& [pod, index] : std::exchange(owned.succeeded, {})) {
    if (job.indexed) job.ended_indexes.add(index, index);
    owned.counted.push_back(std::move(pod));
  }
  // The status of a dumped Job already counts the finished pods of that dump.
  job.succeeded =
      std::max(job.succeeded + std::exchange(owned.successes, 0), std::ssize(owned.counted));

  owned.started = job.suspended ? kNever : std::min(owned.started, server_.now());
  const int64_t done = completions_done(job);
  if (job.completions ? done >= *job.completions : done > 0 && owned.live.empty()) {
    job.phase = Phase::Succeeded;
    if (owned.retries.has_failed_indexes()) job.failure = "FailedIndexes";
  } else if (job.deadline && !job.suspended && owned.started + *job.deadline <= server_.now()) {
    job.failure = "DeadlineExceeded";
  } else if (owned.losses > kMaxLossesPerPod * std::max(job.parallelism, 1)) {
    job.failure = "TooManyDisruptions";
  }
  if (!job.failure.empty()) job.phase = Phase::Failed;
  return progressed || job.ended();
}

Time FakeJobController::add_pods(const Job& job, OwnedPods& owned, int64_t wanted) {
  std::set<int64_t> taken;
  for (const auto& [pod, index] : owned.live) taken.insert(index);
  int64_t lacking = wanted - std::ssize(owned.live);
  if (job.failure_policy.replaces_only_ended) {
    for (const auto& [pod, index] : owned.terminating) taken.insert(index);
    lacking -= std::ssize(owned.terminating);
  }
  Time resumes = kNever;
  for (int64_t index = 0; lacking > 0; ++index) {
    if (job.indexed) index = job.ended_indexes.next_absent(index);
    if (job.indexed && taken.contains(index)) continue;
    --lacking;
    if (const Time pause_ends = owned.retries.resumes(job, index); pause_ends > server_.now()) {
      resumes = std::min(resumes, pause_ends);
    } else if (add_pod(job, owned, job.indexed ? index : owned.next_number)) {
      owned.next_number += job.indexed ? 0 : 1;
    } else {
      refused_.insert(job.metadata.key());
      break;
    }
  }
  return resumes;
}

bool FakeJobController::add_pod(const Job& job, const OwnedPods& owned, int64_t number) {
  const dialects::ObjectMeta& owner = job.metadata;
  Pod pod = job.new_pod();
  if (!quota_admission_.admits(pod)) return false;
  pod.metadata.name = fmt::format("{}-{}", owner.name, number);
  for (int attempt = 1; server_.pod(pod.metadata.key()); ++attempt) {
    pod.metadata.name = fmt::format("{}-{}-{}", owner.name, number, attempt);
  }
  if (owned.group) pod.spec.common.edit().link = {dialects::kPodGroupType, owned.group->name};
  if (job.indexed) {
    pod.completion_index = static_cast<int>(number);
    pod.spec.labels.set(dialects::kCompletionIndex, std::to_string(number));
  }
  server_.create(std::move(pod), server_.runs_for(owner.uid));
  return true;
}

// Unbound pods are deleted first, and then those with the highest index.
void FakeJobController::delete_excess_pods(OwnedPods& owned, int64_t wanted) {
  if (std::ssize(owned.live) <= wanted) return;
  std::vector<std::pair<std::string, int>> pods(owned.live.begin(), owned.live.end());
  std::ranges::stable_sort(pods, {}, [&](const auto& pod) {
    return std::pair(!server_.pod(pod.first)->bound(), pod.second);
  });
  for (const auto& [pod, index] : std::span(pods).subspan(wanted)) {
    server_.remove_job_finalizer(pod);
    owned.live.erase(pod);
    server_.delete_pod(pod);
  }
}

}  // namespace muster::sim
