#include "sim/cron_controller.h"

namespace muster::sim {

using dialects::CronJob;
using Overlap = dialects::CronTerms::Overlap;

void CronController::changed(const dialects::Object& object) {
  if (const auto* cron = std::get_if<dialects::volcano::CronJob>(&object); cron && is_open_ended_)
    return plan_suspension(*cron);
  const auto* cron = std::get_if<CronJob>(&object);
  if (!cron) return;
  const std::string key = cron->metadata.key();
  series_.try_emplace(key, Series{*cron, cluster_.now()}).first->second.cron = *cron;
  const bool is_active = cron->problem.empty() && !cron->terms.suspended;
  agenda_.set(key, is_active ? cron->terms.schedule.next_after(cluster_.now()) : kNever);
}

void CronController::deleted(const dialects::Object& object) {
  if (const auto* cron = std::get_if<CronJob>(&object)) {
    agenda_.erase(cron->metadata.key());
    series_.erase(cron->metadata.key());
  }
  if (const auto* cron = std::get_if<dialects::volcano::CronJob>(&object)) {
    suspensions_.erase(cron->metadata.key());
    volcano_series_.erase(cron->metadata.key());
  }
}

// It follows the last run at once, since a later one would make the simulation longer.
void CronController::plan_suspension(const dialects::volcano::CronJob& cron) {
  const std::string key = cron.metadata.key();
  const Time now = cluster_.now();
  VolcanoSeries& series = volcano_series_.try_emplace(key, VolcanoSeries{cron, now}).first->second;
  series.cron = cron;
  suspensions_.erase(key);
  if (!cron.problem.empty() || cron.terms.suspended ||
      !cluster_.settings().answers_to(cron.scheduler))
    return;
  const dialects::CronSchedule& schedule = cron.terms.schedule;
  const Time last =
      schedule.last_run(now, series.submitted + kOpenEndedSpan).value_or(schedule.next_after(now));
  if (last != kNever) suspensions_.set(key, last + Duration(1));
}

void CronController::run() {
  while (const std::optional<std::string> key = suspensions_.take_due(cluster_.now())) {
    dialects::volcano::CronJob cron = volcano_series_.at(*key).cron;
    cron.terms.suspended = true;
    cluster_.update(std::move(cron));
  }
  while (const std::optional<std::string> key = agenda_.take_due(cluster_.now())) {
    Series& series = series_.at(*key);
    add_job(series);
    const Time next = series.cron.terms.schedule.next_after(cluster_.now());
    if (!is_open_ended_ || next <= series.submitted + kOpenEndedSpan) agenda_.set(*key, next);
  }
}

void CronController::add_job(Series& series) {
  const CronJob& cron = series.cron;
  if (const dialects::Job* last = cluster_.job(series.last_job); last && !last->ended()) {
    if (cron.terms.overlap == Overlap::Forbid) return;
    if (cron.terms.overlap == Overlap::Replace) cluster_.perform({{}, *last, {}, true});
  }
  dialects::Job job = cron.job;
  job.metadata.name = dialects::name_of_run(cron.metadata.name, cluster_.now());
  series.last_job = job.metadata.key();
  cluster_.perform({{}, std::move(job), cluster_.runs_for(cron.metadata.uid)});
}

}  // namespace muster::sim
