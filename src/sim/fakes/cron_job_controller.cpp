#include "sim/fakes/cron_job_controller.h"

namespace muster::sim {

using dialects::CronJob;

void FakeCronJobController::changed(const dialects::Object& object) {
  if (const auto* cron = std::get_if<dialects::volcano::VolcanoCronJob>(&object);
      cron && is_open_ended_)
    return plan_suspension(*cron);
  const auto* cron = std::get_if<CronJob>(&object);
  if (!cron) return;
  const std::string key = cron->metadata.key();
  crons_.try_emplace(key, CronState{*cron, server_.now()}).first->second.cron = *cron;
  const bool is_active = cron->error.empty() && !cron->spec.suspended;
  timers_.set(key, is_active ? cron->spec.schedule.next_after(server_.now()) : kNever);
}

void FakeCronJobController::deleted(const dialects::Object& object) {
  if (const auto* cron = std::get_if<CronJob>(&object)) {
    timers_.erase(cron->metadata.key());
    crons_.erase(cron->metadata.key());
  }
  if (const auto* cron = std::get_if<dialects::volcano::VolcanoCronJob>(&object)) {
    suspensions_.erase(cron->metadata.key());
    volcano_crons_.erase(cron->metadata.key());
  }
}

// The suspension directly follows the last run, since a later one would lengthen the simulation.
void FakeCronJobController::plan_suspension(const dialects::volcano::VolcanoCronJob& cron) {
  const std::string key = cron.metadata.key();
  const Time now = server_.now();
  VolcanoCronState& state =
      volcano_crons_.try_emplace(key, VolcanoCronState{cron, now}).first->second;
  state.cron = cron;
  suspensions_.erase(key);
  if (!cron.error.empty() || cron.spec.suspended ||
      !server_.settings().is_own_scheduler_name(cron.scheduler))
    return;
  const dialects::CronSchedule& schedule = cron.spec.schedule;
  const Time last =
      schedule.last_run(now, state.submitted + kOpenEndedSpan).value_or(schedule.next_after(now));
  if (last != kNever) suspensions_.set(key, last + Duration(1));
}

void FakeCronJobController::run() {
  while (const std::optional<std::string> key = suspensions_.take_due(server_.now())) {
    dialects::volcano::VolcanoCronJob cron = volcano_crons_.at(*key).cron;
    cron.spec.suspended = true;
    server_.update(std::move(cron));
  }
  while (const std::optional<std::string> key = timers_.take_due(server_.now())) {
    CronState& state = crons_.at(*key);
    add_job(state);
    const Time next = state.cron.spec.schedule.next_after(server_.now());
    if (!is_open_ended_ || next <= state.submitted + kOpenEndedSpan) timers_.set(*key, next);
  }
}

void FakeCronJobController::add_job(CronState& state) {
  using enum dialects::CronSpec::ConcurrencyPolicy;
  const CronJob& cron = state.cron;
  if (const dialects::Job* last = server_.job(state.last_job); last && !last->ended()) {
    if (cron.spec.concurrency_policy == Forbid) return;
    if (cron.spec.concurrency_policy == Replace) server_.perform({{}, *last, {}, true});
  }
  dialects::Job job = cron.job;
  job.metadata.name = dialects::cron_job_run_name(cron.metadata.name, server_.now());
  state.last_job = job.metadata.key();
  server_.perform({{}, std::move(job), server_.runs_for(cron.metadata.uid)});
}

}  // namespace muster::sim
