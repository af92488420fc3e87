#include "control/volcano/cron_controller.h"

#include <ranges>

#include <fmt/format.h>

#include "control/volcano/job_controller.h"

namespace muster::control::volcano {
namespace {

using namespace std::chrono_literals;
using dialects::Framework;
using dialects::volcano::JobPhase;
using Overlap = dialects::CronTerms::Overlap;

constexpr const char* kBatchVersion = "batch.volcano.sh/v1alpha1";
constexpr Duration kCronPause = 10s;
constexpr Duration kTimeForNewJob = 30s;

JobPhase job_phase(const Framework& job) { return job.volcano_job->status.phase; }

// One that is aborted may be resumed, and one that is winding down still has pods.
bool is_active_job(const Framework* job) {
  return !job->ended() || job_phase(*job) == JobPhase::Completing ||
         job_phase(*job) == JobPhase::Terminating;
}

bool has_completed(const Framework* job) {
  return !is_active_job(job) && job->phase == dialects::Phase::Succeeded;
}

}  // namespace

void CronController::observe(const assembly::Changes& changes, Time now) {
  for (const std::string& key : changes.cron_jobs) {
    agenda_.set_by(key, now);
    // A replica that does not lead never takes anything off its agenda.
    if (!cache_.shelf().cron_jobs.contains(key) && !wards_.contains(key)) agenda_.erase(key);
  }
  for (const WorkloadId id : changes.workloads) note_job(id, now);
}

void CronController::note_job(WorkloadId id, Time now) {
  if (const auto former = owners_.extract(id)) {
    const std::string& key = former.mapped();
    jobs_[key].erase(id);
    if (jobs_[key].empty()) jobs_.erase(key);
    if (wards_.contains(key)) agenda_.set_by(key, now);
  }
  const assembly::Assembly* assembly = cache_.assembly(id);
  const Framework* job = assembly && assembly->volcano_job() ? assembly->framework.get() : nullptr;
  if (!job || !job->owner || job->owner->kind != dialects::kVolcanoCronJobType) return;
  const std::string& key = owners_[id] = job->metadata.space + '/' + job->owner->name;
  jobs_[key].insert(id);
  if (wards_.contains(key)) agenda_.set_by(key, now);
}

std::optional<Write> CronController::next(Time now) {
  const auto& crons = cache_.shelf().cron_jobs;
  while (writes_.empty()) {
    const std::optional<std::string> key = agenda_.take_due(now);
    if (!key) break;
    Ward& ward = wards_[*key];
    if (ward.unanswered > 0) continue;
    const auto cron = crons.find(*key);
    if (cron == crons.end() || cron->second.metadata.deleting ||
        !settings_.answers_to(cron->second.scheduler) ||
        !settings_.pilot.covers(cron->second.metadata.space)) {
      wards_.erase(*key);
    } else if (now < ward.resumes) {
      agenda_.set(*key, ward.resumes);
    } else {
      sync(cron->second, ward, now);
    }
  }
  return take_first(writes_);
}

CronController::Jobs CronController::jobs_of(const CronJob& cron, Ward& ward) const {
  Jobs jobs;
  const std::set<std::string> deleted = std::exchange(ward.deleted, {});
  const auto ids = jobs_.find(cron.metadata.key());
  if (ids == jobs_.end()) return jobs;
  for (const WorkloadId id : ids->second) {
    const assembly::Assembly* assembly = cache_.assembly(id);
    const Framework* job = assembly ? assembly->framework.get() : nullptr;
    if (!job || !job->owner || is_namesake(cron.metadata, *job->owner)) continue;
    if (deleted.contains(job->metadata.uid)) {
      ward.deleted.insert(job->metadata.uid);
    } else if (!job->metadata.deleting) {
      jobs.push_back(job);
    }
  }
  std::ranges::sort(jobs, {}, [](const Framework* job) {
    return std::tie(job->metadata.created, job->metadata.name);
  });
  return jobs;
}

void CronController::sync(const CronJob& cron, Ward& ward, Time now) {
  if (ward.uid != cron.metadata.uid) ward = {cron.metadata.uid, cron.status, cron.status};
  if (!cron.problem.empty()) return warn(cron, ward, "Invalid", cron.problem);
  const Jobs jobs = jobs_of(cron, ward);
  Status& status = ward.status;
  status.last_scheduled = std::max(status.last_scheduled, cron.status.last_scheduled);
  if (now < ward.expects_job_until) {
    const std::string name = dialects::name_of_run(cron.metadata.name, *status.last_scheduled);
    if (std::ranges::none_of(jobs, [&](const auto* job) { return job->metadata.name == name; }))
      return agenda_.set_by(cron.metadata.key(), ward.expects_job_until);
    ward.expects_job_until = {};
  }
  status.active.clear();
  for (const Framework* job : jobs) {
    if (is_active_job(job)) status.active[job->metadata.name] = job->metadata.uid;
    if (has_completed(job))
      status.last_succeeded =
          std::max(status.last_succeeded, std::optional(job->volcano_job->status.since));
  }
  if (!cron.terms.suspended) start_due_job(cron, jobs, ward, now);
  if (ward.unanswered > 0) return;
  if (std::exchange(ward.written, status) == status) return trim_history(cron, jobs, ward);
  send(cron, ward,
       {cron.metadata, Manage::Verb::SetStatus, kBatchVersion, "cronjobs",
        encode_cron_status(status, cron.metadata.space)});
}

// Of the runs that were missed, only the last is made up for.
void CronController::start_due_job(const CronJob& cron, const Jobs& jobs, Ward& ward, Time now) {
  const dialects::CronSchedule& schedule = cron.terms.schedule;
  const Time last = ward.status.last_scheduled.value_or(cron.metadata.created);
  const std::optional<Time> due = schedule.last_run(last, now);
  agenda_.set_by(cron.metadata.key(), schedule.next_after(due.value_or(last)));
  if (!due) return;
  const std::string name = dialects::name_of_run(cron.metadata.name, *due);
  if (std::ranges::any_of(jobs, [&](const auto* job) { return job->metadata.name == name; })) {
    ward.status.last_scheduled = due;
  } else if (cron.starting_deadline && now >= *due + *cron.starting_deadline) {
    warn(cron, ward, "MissedSchedule", fmt::format("it is too late to start {}", name));
  } else if (ward.status.active.empty() || cron.terms.overlap == Overlap::Allow) {
    create(cron, *due, ward);
  } else if (cron.terms.overlap == Overlap::Forbid) {
    warn(cron, ward, "ForbidConcurrent",
         fmt::format("{} cannot start before {} has ended", name,
                     ward.status.active.begin()->first));
  } else {
    for (const Framework* job : jobs) {
      if (is_active_job(job)) remove(cron, *job, ward);
    }
  }
}

void CronController::create(const CronJob& cron, Time scheduled, Ward& ward) try {
  send(cron, ward, creation_of(job_of(cron, scheduled), cron.metadata));
  ward.creating = scheduled;
} catch (const objects::InputError& error) {
  warn(cron, ward, "FailedCreate", fmt::format("its jobTemplate cannot be read: {}", error.what()));
}

// As in Volcano, a Job that was terminated counts for neither limit.
void CronController::trim_history(const CronJob& cron, const Jobs& jobs, Ward& ward) {
  int successes = 0;
  int failures = 0;
  for (const Framework* job : jobs | std::views::reverse) {
    if (has_completed(job) ? ++successes > cron.successes_kept
                           : job_phase(*job) == JobPhase::Failed && ++failures > cron.failures_kept)
      remove(cron, *job, ward);
  }
}

void CronController::remove(const CronJob& cron, const Framework& job, Ward& ward) {
  send(cron, ward, {job.metadata, Manage::Verb::Delete, kBatchVersion, "jobs"});
}

void CronController::send(const CronJob& cron, Ward& ward, Manage write) {
  ++ward.unanswered;
  senders_[++last_ticket_] = cron.metadata.key();
  writes_.push_back({.action = std::move(write), .ticket = last_ticket_});
}

void CronController::finished(const Write& write, const Outcome& outcome, Time now) {
  const auto& manage = std::get<Manage>(write.action);
  const std::string key = senders_.extract(write.ticket).mapped();
  Ward& ward = wards_.at(key);
  if (--ward.unanswered == 0) agenda_.set_by(key, now);
  const bool is_done = outcome.kind == Outcome::Kind::Done;
  // A Job that exists already, or is gone already, is as good.
  const bool is_so = is_done || outcome.kind == Outcome::Kind::Outdated;
  const std::optional<Time> scheduled = std::exchange(ward.creating, std::nullopt);
  if (scheduled && is_so) {
    ward.status.last_scheduled = scheduled;
    ward.expects_job_until = now + kTimeForNewJob;
  } else if (manage.verb == Manage::Verb::Delete && is_so) {
    ward.deleted.insert(manage.object.uid);
  } else if (!is_done) {
    ward.resumes = now + kCronPause;
    if (manage.verb == Manage::Verb::SetStatus) ward.written.reset();
    const auto cron = cache_.shelf().cron_jobs.find(key);
    if (outcome.kind == Outcome::Kind::Refused && cron != cache_.shelf().cron_jobs.end()) {
      warn(cron->second, ward, scheduled ? "FailedCreate" : "FailedUpdate",
           fmt::format("{}/{}: {}", manage.plural, manage.object.name, outcome.message));
    }
  }
}

void CronController::warn(const CronJob& cron, Ward& ward, std::string reason, std::string note) {
  if (std::exchange(ward.warning, note) == note) return;
  announcer_.add({cron.metadata, "CronJob", kBatchVersion, cron.metadata.key(), true,
                  std::move(reason), std::move(note)});
}

}  // namespace muster::control::volcano
