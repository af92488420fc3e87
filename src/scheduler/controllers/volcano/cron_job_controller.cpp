#include "scheduler/controllers/volcano/cron_job_controller.h"

#include <algorithm>
#include <ranges>
#include <utility>
#include <variant>

#include <fmt/format.h>

#include "scheduler/controllers/volcano/jobs.h"

namespace muster::controllers::volcano {
namespace {

using namespace std::chrono_literals;
using dialects::FrameworkJob;
using dialects::volcano::JobPhase;

constexpr const char* kBatchVersion = "batch.volcano.sh/v1alpha1";
constexpr Duration kCronRetryDelay = 10s;
constexpr Duration kNewJobTimeout = 30s;

JobPhase job_phase(const FrameworkJob& job) { return job.volcano_job->status.phase; }

// An aborted Job is active because it may be resumed, and a Job that is winding down still has
// pods.
bool is_active_job(const FrameworkJob* job) {
  return !job->ended() || job_phase(*job) == JobPhase::Completing ||
         job_phase(*job) == JobPhase::Terminating;
}

bool has_completed(const FrameworkJob* job) {
  return !is_active_job(job) && job->phase == dialects::Phase::Succeeded;
}

}  // namespace

void VolcanoCronJobController::on_changes(const cache::CacheChanges& changes, Time now) {
  for (const std::string& key : changes.cron_jobs) {
    // A standby replica never pops its queue, so a deleted CronJob must leave the queue here.
    if (cache_.controller_objects().cron_jobs.contains(key)) {
      queue_.add(key, now);
    } else if (!queue_.is_writing(key)) {
      forget(key);
    }
  }
  for (const WorkloadId id : changes.workloads) track_job(id, now);
}

void VolcanoCronJobController::track_job(WorkloadId id, Time now) {
  if (const auto former = owners_.extract(id)) {
    const std::string& key = former.mapped();
    jobs_[key].erase(id);
    if (jobs_[key].empty()) jobs_.erase(key);
    if (states_.contains(key)) queue_.add(key, now);
  }
  const FrameworkJob* job = volcano_job_in(cache_.workload(id));
  if (!job || !job->owner || job->owner->kind != dialects::kVolcanoCronJobType) return;
  const std::string& key = owners_[id] = job->metadata.ns + '/' + job->owner->name;
  jobs_[key].insert(id);
  if (states_.contains(key)) queue_.add(key, now);
}

std::optional<Write> VolcanoCronJobController::next_write(Time now) {
  while (writes_.empty()) {
    const std::optional<std::string> key = queue_.pop(now);
    if (!key) break;
    if (const CronJob* cron = find_managed(*key)) {
      sync(*cron, states_[*key], now);
    } else {
      forget(*key);
    }
  }
  return pop_write(writes_);
}

const VolcanoCronJobController::CronJob* VolcanoCronJobController::find_managed(
    const std::string& key) const {
  const auto& crons = cache_.controller_objects().cron_jobs;
  const auto known = crons.find(key);
  if (known == crons.end()) return nullptr;
  const CronJob& cron = known->second;
  const bool is_managed = !cron.metadata.deleting &&
                          settings_.is_own_scheduler_name(cron.scheduler) &&
                          settings_.scope.covers(cron.metadata.ns);
  return is_managed ? &cron : nullptr;
}

void VolcanoCronJobController::forget(const std::string& key) {
  states_.erase(key);
  queue_.remove(key);
}

VolcanoCronJobController::Jobs VolcanoCronJobController::jobs_of(const CronJob& cron,
                                                                 CronJobState& state) const {
  Jobs jobs;
  const std::set<std::string> deleted = std::exchange(state.deleted, {});
  const auto ids = jobs_.find(cron.metadata.key());
  if (ids == jobs_.end()) return jobs;
  for (const WorkloadId id : ids->second) {
    const FrameworkJob* job = volcano_job_in(cache_.workload(id));
    if (!job || !job->owner || is_different_object(cron.metadata, *job->owner)) continue;
    if (deleted.contains(job->metadata.uid)) {
      state.deleted.insert(job->metadata.uid);
    } else if (!job->metadata.deleting) {
      jobs.push_back(job);
    }
  }
  std::ranges::sort(jobs, {}, [](const FrameworkJob* job) {
    return std::tie(job->metadata.created, job->metadata.name);
  });
  return jobs;
}

void VolcanoCronJobController::sync(const CronJob& cron, CronJobState& state, Time now) {
  if (state.uid != cron.metadata.uid) state = {cron.metadata.uid, cron.status, cron.status};
  if (!cron.error.empty()) return warn(cron, state, "Invalid", cron.error);
  const Jobs jobs = jobs_of(cron, state);
  Status& status = state.status;
  status.last_scheduled = std::max(status.last_scheduled, cron.status.last_scheduled);
  if (now < state.expects_job_until) {
    const std::string name =
        dialects::cron_job_run_name(cron.metadata.name, *status.last_scheduled);
    if (std::ranges::none_of(jobs, [&](const auto* job) { return job->metadata.name == name; }))
      return queue_.add(cron.metadata.key(), state.expects_job_until);
    state.expects_job_until = {};
  }
  status.active.clear();
  for (const FrameworkJob* job : jobs) {
    if (is_active_job(job)) status.active[job->metadata.name] = job->metadata.uid;
    if (has_completed(job))
      status.last_succeeded =
          std::max(status.last_succeeded, std::optional(job->volcano_job->status.since));
  }
  if (!cron.spec.suspended) start_due_job(cron, jobs, state, now);
  if (queue_.is_writing(cron.metadata.key())) return;
  if (std::exchange(state.written, status) == status) return trim_history(cron, jobs);
  send(cron, dialects::volcano::SetCronJobStatus{cron.metadata, status});
}

// If several runs were missed, only the last is started.
void VolcanoCronJobController::start_due_job(const CronJob& cron, const Jobs& jobs,
                                             CronJobState& state, Time now) {
  using Policy = dialects::CronSpec::ConcurrencyPolicy;
  const dialects::CronSchedule& schedule = cron.spec.schedule;
  const Time last = state.status.last_scheduled.value_or(cron.metadata.created);
  const std::optional<Time> due = schedule.last_run(last, now);
  queue_.add(cron.metadata.key(), schedule.next_after(due.value_or(last)));
  if (!due) return;
  const std::string name = dialects::cron_job_run_name(cron.metadata.name, *due);
  if (std::ranges::any_of(jobs, [&](const auto* job) { return job->metadata.name == name; })) {
    state.status.last_scheduled = due;
  } else if (cron.starting_deadline && now >= *due + *cron.starting_deadline) {
    warn(cron, state, "MissedSchedule", fmt::format("it is too late to start {}", name));
  } else if (state.status.active.empty() || cron.spec.concurrency_policy == Policy::Allow) {
    create(cron, *due, state);
  } else if (cron.spec.concurrency_policy == Policy::Forbid) {
    warn(cron, state, "ForbidConcurrent",
         fmt::format("{} cannot start before {} has ended", name,
                     state.status.active.begin()->first));
  } else {
    for (const FrameworkJob* job : jobs) {
      if (is_active_job(job)) send(cron, dialects::volcano::DeleteVolcanoJob{job->metadata});
    }
  }
}

void VolcanoCronJobController::create(const CronJob& cron, Time scheduled,
                                      CronJobState& state) try {
  send(cron, create_job(job_of(cron, scheduled), cron.metadata));
  state.creating = scheduled;
} catch (const formats::InputError& error) {
  warn(cron, state, "FailedCreate",
       fmt::format("its jobTemplate cannot be read: {}", error.what()));
}

// As in Volcano, a Job that was terminated counts for neither limit.
void VolcanoCronJobController::trim_history(const CronJob& cron, const Jobs& jobs) {
  int successes = 0;
  int failures = 0;
  for (const FrameworkJob* job : jobs | std::views::reverse) {
    if (has_completed(job) ? ++successes > cron.successes_kept
                           : job_phase(*job) == JobPhase::Failed && ++failures > cron.failures_kept)
      send(cron, dialects::volcano::DeleteVolcanoJob{job->metadata});
  }
}

void VolcanoCronJobController::send(const CronJob& cron, dialects::AnyWrite write) {
  queue_.start_write(cron.metadata.key());
  senders_[++last_ticket_] = cron.metadata.key();
  writes_.push_back({.action = std::move(write), .ticket = last_ticket_});
}

void VolcanoCronJobController::on_outcome(const Write& write, const Outcome& outcome, Time now) {
  const dialects::ObjectMeta& object = dialects::object_of(write.action);
  const bool deletes = std::holds_alternative<dialects::volcano::DeleteVolcanoJob>(write.action);
  const bool sets_status =
      std::holds_alternative<dialects::volcano::SetCronJobStatus>(write.action);
  const std::string key = senders_.extract(write.ticket).mapped();
  CronJobState& state = states_.at(key);
  queue_.finish_write(key, now);
  const bool is_done = outcome.kind == Outcome::Kind::Done;
  // A creation whose Job exists already, or a deletion whose Job is gone, counts as done.
  const bool has_effect = is_done || outcome.kind == Outcome::Kind::Outdated;
  const std::optional<Time> scheduled = std::exchange(state.creating, std::nullopt);
  if (scheduled && has_effect) {
    state.status.last_scheduled = scheduled;
    state.expects_job_until = now + kNewJobTimeout;
  } else if (deletes && has_effect) {
    state.deleted.insert(object.uid);
  } else if (!is_done) {
    queue_.pause(key, now + kCronRetryDelay);
    if (sets_status) state.written.reset();
    const auto cron = cache_.controller_objects().cron_jobs.find(key);
    if (outcome.kind == Outcome::Kind::Refused &&
        cron != cache_.controller_objects().cron_jobs.end()) {
      warn(cron->second, state, scheduled ? "FailedCreate" : "FailedUpdate",
           fmt::format("{}/{}: {}", sets_status ? "cronjobs" : "jobs", object.name,
                       outcome.message));
    }
  }
}

void VolcanoCronJobController::warn(const CronJob& cron, CronJobState& state, std::string reason,
                                    std::string note) {
  if (std::exchange(state.last_warning, note) == note) return;
  event_recorder_.add({cron.metadata, "CronJob", kBatchVersion, cron.metadata.key(), true,
                       std::move(reason), std::move(note)});
}

}  // namespace muster::controllers::volcano
