#include "sim/cron_controller.h"

#include <fmt/format.h>

namespace muster::sim {

using dialects::CronJob;

void CronController::changed(const dialects::Object& object) {
  const auto* cron = std::get_if<CronJob>(&object);
  if (!cron) return;
  const std::string key = cron->metadata.key();
  series_.try_emplace(key, Series{*cron, cluster_.now()}).first->second.cron = *cron;
  const bool is_active = cron->problem.empty() && !cron->suspended;
  agenda_.set(key, is_active ? cron->schedule.next_after(cluster_.now()) : kNever);
}

void CronController::deleted(const dialects::Object& object) {
  if (!std::holds_alternative<CronJob>(object)) return;
  const std::string key = dialects::metadata_of(object).key();
  agenda_.erase(key);
  series_.erase(key);
}

void CronController::run() {
  while (const std::optional<std::string> key = agenda_.take_due(cluster_.now())) {
    Series& series = series_.at(*key);
    add_job(series);
    const Time next = series.cron.schedule.next_after(cluster_.now());
    if (!is_open_ended_ || next <= series.submitted + kOpenEndedSpan) agenda_.set(*key, next);
  }
}

void CronController::add_job(Series& series) {
  const CronJob& cron = series.cron;
  if (const dialects::Job* last = cluster_.job(series.last_job); last && !last->ended()) {
    if (cron.overlap == CronJob::Overlap::Forbid) return;
    if (cron.overlap == CronJob::Overlap::Replace) cluster_.perform({{}, *last, {}, true});
  }
  dialects::Job job = cron.job;
  job.metadata.name = fmt::format("{}-{}", cron.metadata.name,
                                  cluster_.now().time_since_epoch() / std::chrono::minutes(1));
  series.last_job = job.metadata.key();
  cluster_.perform({{}, std::move(job), cluster_.runs_for(cron.metadata.uid)});
}

}  // namespace muster::sim
