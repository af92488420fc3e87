#include "scheduler/loop/controller_set.h"

namespace muster::loop {

ControllerSet::ControllerSet(engine::Engine& engine, cache::Cache& cache,
                             const SchedulerOptions& options)
    : event_recorder(options.on_event),
      pre_binder(engine, cache, options.settings),
      binder(engine, cache, cache.write_feedback(), options.settings, event_recorder, pre_binder),
      evictor(engine, cache, cache.write_feedback(), event_recorder),
      urgent_pod_dry_runs(controllers::PodDryRunController::Scope::Urgent, cache,
                          cache.write_feedback(), event_recorder),
      pod_dry_runs(controllers::PodDryRunController::Scope::All, cache, cache.write_feedback(),
                   event_recorder),
      workloads(engine, cache, cache.write_feedback(), options.settings, event_recorder),
      descheduler(engine, cache, options.settings, event_recorder),
      job_finalizer(cache),
      node_failure(engine, cache, options.settings, event_recorder),
      start_timeout(engine, cache, options.settings),
      node_set_aside(cache, event_recorder),
      telemetry_policy(engine, cache, options.reports),
      gang_failure(engine, cache),
      autoscaler({engine, cache, options.settings.autoscaling, event_recorder}),
      provisioning({engine, cache, options.settings.autoscaling, event_recorder}),
      scale_down_guard({engine, cache, options.settings.autoscaling, event_recorder}),
      placeholders({engine, cache, options.settings.autoscaling, event_recorder},
                   cache.write_feedback().dry_runs()),
      dispatcher({cache, worker_cache, options.settings.multikueue}, event_recorder),
      worker_status({cache, worker_cache, options.settings.multikueue}),
      volcano_jobs(engine, cache, options.settings, event_recorder),
      volcano_flows(cache, options.settings),
      volcano_cron_jobs(cache, options.settings, event_recorder),
      volcano_status(engine, cache, options.settings),
      history(cache),
      queue_status(engine, cache, options.settings),
      pod_group_status(engine, cache),
      pending_status(engine, cache, event_recorder),
      brake(engine, cache, options.settings),
      dry_run(engine, cache, event_recorder) {}

std::vector<EnabledController> ControllerSet::enabled(const SchedulerOptions& options) {
  if (options.is_dry_run) return {{&dry_run}};

  const Settings& settings = options.settings;
  const bool reports = options.reports;
  std::vector<EnabledController> list;
  const auto add = [&](bool is_enabled, EnabledController entry) {
    if (is_enabled) list.push_back(entry);
  };
  add(reports, {.controller = &brake, .ignores_scope = true});
  // A scale-up comes before binds, because it is one write and its nodes take minutes to boot.
  add(settings.autoscaling.is_on, {.controller = &autoscaler, .ignores_scope = true});
  add(true, {&job_finalizer});
  add(true, {&node_failure});
  add(true, {&pre_binder});
  add(true, {&binder});
  add(true, {&evictor});
  add(options.dry_runs_pods, {&urgent_pod_dry_runs});
  add(true, {&workloads});
  add(true, {&gang_failure});
  add(true, {&descheduler});
  add(true, {&start_timeout});
  add(true, {&node_set_aside});
  add(true, {&telemetry_policy});
  add(settings.volcano.controllers, {&volcano_jobs});
  add(settings.volcano.controllers, {&volcano_flows});
  add(settings.volcano.controllers || settings.is_simulated, {&volcano_cron_jobs});
  add(settings.multikueue.is_on, {&dispatcher});
  add(settings.multikueue.is_on && reports, {&worker_status});
  add(settings.autoscaling.is_on && reports, {&provisioning});
  add(settings.autoscaling.has_other_autoscaler && reports, {&scale_down_guard});
  // Without another autoscaler, this one only deletes the placeholders of an earlier run.
  add(reports, {&placeholders});

  add(reports, {.controller = &volcano_status, .is_urgent = false});
  add(reports, {.controller = &history, .is_urgent = false});
  add(reports, {.controller = &queue_status, .is_urgent = false});
  add(options.dry_runs_pods,
      {.controller = &pod_dry_runs, .is_urgent = false, .waits_for_bursts = false});
  add(true, {.controller = &workloads.for_waiting_work(), .is_urgent = false});
  add(reports, {.controller = &pod_group_status, .is_urgent = false});
  add(reports, {.controller = &pending_status, .is_urgent = false});
  add(reports, {.controller = &event_recorder, .is_urgent = false, .ignores_scope = true});
  return list;
}

}  // namespace muster::loop
