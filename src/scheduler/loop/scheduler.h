#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engine/engine.h"
#include "model/settings.h"
#include "scheduler/cache/cache.h"
#include "scheduler/controllers/autoscaling/autoscaler.h"
#include "scheduler/controllers/autoscaling/placeholder_controller.h"
#include "scheduler/controllers/autoscaling/provisioning_controller.h"
#include "scheduler/controllers/autoscaling/scale_down_guard.h"
#include "scheduler/controllers/binder.h"
#include "scheduler/controllers/brake_controller.h"
#include "scheduler/controllers/descheduler.h"
#include "scheduler/controllers/dry_run_controller.h"
#include "scheduler/controllers/event_recorder.h"
#include "scheduler/controllers/evictor.h"
#include "scheduler/controllers/gang_failure_controller.h"
#include "scheduler/controllers/history_controller.h"
#include "scheduler/controllers/multikueue/dispatcher.h"
#include "scheduler/controllers/multikueue/worker_status_controller.h"
#include "scheduler/controllers/pending_status_controller.h"
#include "scheduler/controllers/pod_dry_run_controller.h"
#include "scheduler/controllers/pod_group_status_controller.h"
#include "scheduler/controllers/queue_status_controller.h"
#include "scheduler/controllers/recovery/job_finalizer_controller.h"
#include "scheduler/controllers/recovery/node_failure_controller.h"
#include "scheduler/controllers/recovery/node_set_aside_controller.h"
#include "scheduler/controllers/recovery/start_timeout_controller.h"
#include "scheduler/controllers/telemetry_policy_controller.h"
#include "scheduler/controllers/volcano/cron_job_controller.h"
#include "scheduler/controllers/volcano/job_controller.h"
#include "scheduler/controllers/volcano/job_flow_controller.h"
#include "scheduler/controllers/volcano/status_controller.h"
#include "scheduler/controllers/workload_controller.h"

namespace muster::loop {

// A write on its way, and the step that wants to hear how it went.
struct PendingWrite {
  controllers::Write write;
  controllers::Controller* sender = nullptr;
};

// Whether the API server wants all writes to wait.
bool asks_for_pause(const controllers::Write& write, const controllers::Outcome& outcome);

// Objects in, writes out: all of Muster that is the same live and simulated. It has no clock,
// thread or I/O. A turn is: `set` and `remove` and `on_outcome`, `apply_changes`, `decide`,
// `next_write`.
class Scheduler {
 public:
  struct Options {
    Settings settings = {};
    // Whether to write histories, conditions and events, which a simulation does without.
    bool reports = true;
    std::function<void(const dialects::CreateEvent&)> on_event = [](const dialects::CreateEvent&) {
    };
    bool is_dry_run = false;
    // Whether there is an API server to ask what admission makes of templates.
    bool dry_runs_pods = false;
  };

  explicit Scheduler(Options options);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  void set(dialects::Object object) { cache_.set(std::move(object)); }
  void remove(const dialects::Object& object) { cache_.remove(object); }
  void set_served(const dialects::Kind& kind, bool is_served) {
    cache_.set_served(std::string(kind.name) + '.' + std::string(kind.group), is_served);
  }
  void on_outcome(const PendingWrite& pending, const controllers::Outcome& outcome, Time now);

  // Takes in what has changed. A standby does this and no more.
  cache::CacheChanges apply_changes(Time now);
  void decide(Time now);
  // The most urgent: binds, evictions, admissions, statuses, events.
  std::optional<PendingWrite> next_write(Time now);

  // When to take another turn even if nothing happens.
  Time next_decision() const {
    return std::min({next_decision_, next_change(), autoscaler_.next_idle_deadline()});
  }
  // As that, but for the turns that lead to nothing while the world stands still.
  Time next_change() const {
    return pre_binder_.needs_cycle() || binder_.needs_cycle() || engine_.has_eviction_requests()
               ? controllers::kAtOnce
               : std::min({next_change_, cache_.next_deadline(), autoscaler_.next_cycle()});
  }
  Time next_write_time() const;
  // When to ask the workers again, which leads to nothing while they stand still.
  Time next_worker_poll() const {
    return std::max(dispatcher_.next_idle_deadline(), paused_until_);
  }
  Duration worker_poll_interval() const { return dispatcher_.rebid_interval(); }

  // For a Job or a framework that does not exist. Call `decide` first.
  engine::Preview preview(dialects::Object work, Time now, bool with_suggestions) {
    return engine_.preview(cache_.preview_workload(std::move(work), now), now, with_suggestions);
  }

  // What to write before the process dies, so that its successor is spared the same crash.
  std::optional<controllers::Write> crash_write(Time now) const {
    return brake_controller_.record_crash(now);
  }
  // What every view must say.
  std::vector<std::string> notices() const;

  const Settings& settings() const { return settings_; }
  controllers::multikueue::WorkerCache& worker_cache() { return worker_cache_; }
  engine::Engine& engine() { return engine_; }
  const engine::Engine& engine() const { return engine_; }
  const cache::Cache& cache() const { return cache_; }
  cache::TelemetryPolicies& telemetry() { return cache_.telemetry(); }
  cache::ExtenderCalls& extender_calls() { return cache_.extender_calls(); }
  controllers::autoscaling::Autoscaler& autoscaler() { return autoscaler_; }
  int64_t shed_events() const { return event_recorder_.shed(); }

 private:
  std::optional<controllers::Write> next_write_in_scope(controllers::Controller& controller,
                                                        Time now) const;
  Time reports_resume() const;
  bool defers_first_decision(Time now);

  Settings settings_;
  engine::Engine engine_;
  cache::Cache cache_;
  controllers::EventRecorder event_recorder_;
  controllers::prebind::PreBinder pre_binder_{engine_, cache_, settings_};
  controllers::Binder binder_;
  controllers::Evictor evictor_;
  controllers::PodDryRunController pod_dry_run_controller_{cache_, cache_.write_feedback(),
                                                           event_recorder_};
  controllers::WorkloadController workload_controller_;
  controllers::Descheduler descheduler_{engine_, cache_, settings_, event_recorder_};
  controllers::recovery::JobFinalizerController job_finalizer_controller_{cache_};
  controllers::recovery::NodeFailureController node_failure_controller_{engine_, cache_, settings_,
                                                                        event_recorder_};
  controllers::recovery::StartTimeoutController start_timeout_controller_{engine_, cache_,
                                                                          settings_};
  controllers::recovery::NodeSetAsideController node_set_aside_controller_{cache_, event_recorder_};
  controllers::TelemetryPolicyController telemetry_policy_controller_;
  controllers::GangFailureController gang_failure_controller_{engine_, cache_};
  controllers::autoscaling::Autoscaler autoscaler_{
      {engine_, cache_, settings_.autoscaling, event_recorder_}};
  controllers::autoscaling::ProvisioningController provisioning_controller_{
      {engine_, cache_, settings_.autoscaling, event_recorder_}};
  controllers::autoscaling::ScaleDownGuard scale_down_guard_{
      {engine_, cache_, settings_.autoscaling, event_recorder_}};
  controllers::autoscaling::PlaceholderController placeholder_controller_{
      {engine_, cache_, settings_.autoscaling, event_recorder_},
      cache_.write_feedback().dry_runs()};
  controllers::multikueue::WorkerCache worker_cache_;
  controllers::multikueue::Dispatcher dispatcher_{{cache_, worker_cache_, settings_.multikueue},
                                                  event_recorder_};
  controllers::multikueue::WorkerStatusController worker_status_controller_{
      {cache_, worker_cache_, settings_.multikueue}};
  controllers::volcano::VolcanoJobController volcano_jobs_{engine_, cache_, settings_,
                                                           event_recorder_};
  controllers::volcano::JobFlowController volcano_flows_{cache_, settings_};
  controllers::volcano::VolcanoCronJobController volcano_crons_{cache_, settings_, event_recorder_};
  controllers::volcano::VolcanoStatusController volcano_reporter_{engine_, cache_, settings_};
  controllers::HistoryController history_controller_{cache_};
  controllers::QueueStatusController queue_status_controller_;
  controllers::PodGroupStatusController pod_group_status_controller_{engine_, cache_};
  controllers::PendingStatusController pending_status_controller_;
  controllers::BrakeController brake_controller_{engine_, cache_, settings_};
  controllers::DryRunController dry_run_controller_{engine_, cache_, event_recorder_};
  std::vector<controllers::Controller*> controllers_;  // the most urgent first

  size_t urgent_controllers_ = 0;
  bool has_decided_ = false;
  Time first_decision_by_ = kNever;  // while it is deferred
  Time busy_until_ = {};
  Time reported_at_ = {};  // when there was last nothing left to write
  Time next_decision_ = kNever;
  Time next_change_ = kNever;
  Time paused_until_ = controllers::kAtOnce;
};

}  // namespace muster::loop
