#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "assembly/assembler.h"
#include "control/admitter.h"
#include "control/announcer.h"
#include "control/binder.h"
#include "control/brakeman.h"
#include "control/chronicler.h"
#include "control/descheduler.h"
#include "control/dispatch/dispatcher.h"
#include "control/dispatch/worker_reporter.h"
#include "control/dry_runner.h"
#include "control/failer.h"
#include "control/group_reporter.h"
#include "control/policy_reporter.h"
#include "control/queue_reporter.h"
#include "control/recovery/node_failures.h"
#include "control/recovery/node_marker.h"
#include "control/recovery/start_timeouts.h"
#include "control/recovery/untracker.h"
#include "control/releaser.h"
#include "control/reporter.h"
#include "control/scaling/autoscaler.h"
#include "control/scaling/keeper.h"
#include "control/scaling/placeholders.h"
#include "control/scaling/requester.h"
#include "control/shadow.h"
#include "control/volcano/cron_controller.h"
#include "control/volcano/flow_controller.h"
#include "control/volcano/job_controller.h"
#include "control/volcano/status_reporter.h"
#include "engine/engine.h"
#include "model/settings.h"

namespace muster::runtime {

// A write on its way, and the step that wants to hear how it went.
struct PendingWrite {
  control::Write write;
  control::Controller* sender = nullptr;
};

// Whether the API server wants all writes to wait.
bool asks_for_pause(const control::Write& write, const control::Outcome& outcome);

// Objects in, writes out: all of Muster that is the same live and simulated. It has no clock,
// thread or I/O. A turn is: `set` and `remove` and `on_outcome`, `apply_changes`, `decide`, `next_write`.
class Scheduler {
 public:
  struct Options {
    Settings settings = {};
    // Whether to write histories, conditions and events, which a simulation does without.
    bool reports = true;
    std::function<void(const control::CreateEvent&)> on_event = [](const control::CreateEvent&) {};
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
  void on_outcome(const PendingWrite& pending, const control::Outcome& outcome, Time now);

  // Takes in what has changed. A standby does this and no more.
  assembly::CacheChanges apply_changes(Time now);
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
               ? control::kAtOnce
               : std::min({next_change_, cache_.next_deadline(), autoscaler_.next_cycle()});
  }
  Time next_write_time() const;
  // When to ask the workers again, which leads to nothing while they stand still.
  Time next_worker_poll() const { return std::max(dispatcher_.next_idle_deadline(), paused_until_); }
  Duration worker_poll_interval() const { return dispatcher_.rebid_interval(); }

  // For a Job or a framework that does not exist. Call `decide` first.
  engine::Preview preview(dialects::Object work, Time now, bool with_suggestions) {
    return engine_.preview(cache_.preview_workload(std::move(work), now), now, with_suggestions);
  }

  // What to write before the process dies, so that its successor is spared the same crash.
  std::optional<control::Write> crash_write(Time now) const { return brake_controller_.record_crash(now); }
  // What every view must say.
  std::vector<std::string> notices() const;

  const Settings& settings() const { return settings_; }
  control::dispatch::WorkerCache& worker_cache() { return worker_cache_; }
  engine::Engine& engine() { return engine_; }
  const engine::Engine& engine() const { return engine_; }
  const assembly::Cache& cache() const { return cache_; }
  assembly::TelemetryPolicies& telemetry() { return cache_.telemetry(); }
  assembly::ExtenderCalls& extender_calls() { return cache_.extender_calls(); }
  control::scaling::Autoscaler& autoscaler() { return autoscaler_; }
  int64_t shed_events() const { return event_recorder_.shed(); }

 private:
  std::optional<control::Write> next_write_in_scope(control::Controller& controller, Time now) const;
  Time reports_resume() const;
  bool defers_first_decision(Time now);

  Settings settings_;
  engine::Engine engine_;
  assembly::Cache cache_;
  control::EventRecorder event_recorder_;
  control::preparation::PreBinder pre_binder_{engine_, cache_, settings_};
  control::Binder binder_;
  control::Evictor evictor_;
  control::PodDryRunController pod_dry_run_controller_{cache_, event_recorder_};
  control::WorkloadController workload_controller_;
  control::Descheduler descheduler_{engine_, cache_, settings_, event_recorder_};
  control::recovery::JobFinalizerController job_finalizer_controller_{cache_};
  control::recovery::NodeFailureController node_failure_controller_{engine_, cache_, settings_, event_recorder_};
  control::recovery::StartTimeoutController start_timeout_controller_{engine_, cache_, settings_};
  control::recovery::NodeSetAsideController node_set_aside_controller_{cache_, event_recorder_};
  control::TelemetryPolicyController telemetry_policy_controller_;
  control::GangFailureController gang_failure_controller_{engine_, cache_};
  control::scaling::Autoscaler autoscaler_{{engine_, cache_, settings_.autoscaling, event_recorder_}};
  control::scaling::ProvisioningController provisioning_controller_{{engine_, cache_, settings_.autoscaling, event_recorder_}};
  control::scaling::ScaleDownGuard scale_down_guard_{{engine_, cache_, settings_.autoscaling, event_recorder_}};
  control::scaling::PlaceholderController placeholder_controller_{
      {engine_, cache_, settings_.autoscaling, event_recorder_}};
  control::dispatch::WorkerCache worker_cache_;
  control::dispatch::Dispatcher dispatcher_{{cache_, worker_cache_, settings_.multikueue}, event_recorder_};
  control::dispatch::WorkerStatusController worker_status_controller_{{cache_, worker_cache_, settings_.multikueue}};
  control::volcano::VolcanoJobController volcano_jobs_{engine_, cache_, settings_, event_recorder_};
  control::volcano::JobFlowController volcano_flows_{cache_, settings_};
  control::volcano::VolcanoCronJobController volcano_crons_{cache_, settings_, event_recorder_};
  control::volcano::VolcanoStatusController volcano_reporter_{engine_, cache_, settings_};
  control::HistoryController history_controller_{cache_};
  control::QueueStatusController queue_status_controller_;
  control::PodGroupStatusController pod_group_status_controller_{engine_, cache_};
  control::PendingStatusController pending_status_controller_;
  control::BrakeController brake_controller_{engine_, cache_, settings_};
  control::DryRunController dry_run_controller_{engine_, cache_, event_recorder_};
  std::vector<control::Controller*> controllers_;  // the most urgent first

  size_t urgent_controllers_ = 0;
  bool has_decided_ = false;
  Time first_decision_by_ = kNever;  // while it is deferred
  Time busy_until_ = {};
  Time reported_at_ = {};  // when there was last nothing left to write
  Time next_decision_ = kNever;
  Time next_change_ = kNever;
  Time paused_until_ = control::kAtOnce;
};

}  // namespace muster::runtime
