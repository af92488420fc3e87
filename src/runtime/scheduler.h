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
struct Errand {
  control::Write write;
  control::Step* sender = nullptr;
};

// Whether the API server wants all writes to wait.
bool asks_for_pause(const control::Write& write, const control::Outcome& outcome);

// Objects in, writes out: all of Muster that is the same live and simulated. It has no clock,
// thread or I/O. A turn is: `set` and `remove` and `finish`, `absorb`, `decide`, `next_errand`.
class Scheduler {
 public:
  struct Options {
    Settings settings = {};
    // Whether to write histories, conditions and events, which a simulation does without.
    bool reports = true;
    std::function<void(const control::Announce&)> on_event = [](const control::Announce&) {};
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
  void finish(const Errand& errand, const control::Outcome& outcome, Time now);

  // Takes in what has changed. A standby does this and no more.
  assembly::Changes absorb(Time now);
  void decide(Time now);
  // The most urgent: binds, evictions, admissions, statuses, events.
  std::optional<Errand> next_errand(Time now);

  // When to take another turn even if nothing happens.
  Time next_decision() const {
    return std::min({next_decision_, next_change(), autoscaler_.idle_wake()});
  }
  // As that, but for the turns that lead to nothing while the world stands still.
  Time next_change() const {
    return preparer_.wants_turn() || binder_.wants_turn() || engine_.has_orders()
               ? control::kAtOnce
               : std::min({next_change_, cache_.wake(), autoscaler_.next_turn()});
  }
  Time next_write() const;
  // When to ask the workers again, which leads to nothing while they stand still.
  Time next_look() const { return std::max(dispatcher_.idle_wake(), paused_until_); }
  Duration look_interval() const { return dispatcher_.look_interval(); }

  // For a Job or a framework that does not exist. Call `decide` first.
  engine::Preview preview(dialects::Object work, Time now, bool with_remedies) {
    return engine_.preview(cache_.draft(std::move(work), now), now, with_remedies);
  }

  // What to write before the process dies, so that its successor is spared the same crash.
  std::optional<control::Write> last_write(Time now) const { return brakeman_.blame(now); }
  // What every view must say.
  std::vector<std::string> notices() const;

  const Settings& settings() const { return settings_; }
  control::dispatch::Workers& workers() { return workers_; }
  engine::Engine& engine() { return engine_; }
  const engine::Engine& engine() const { return engine_; }
  const assembly::Assembler& cache() const { return cache_; }
  assembly::Telemetry& telemetry() { return cache_.telemetry(); }
  assembly::Inquiries& inquiries() { return cache_.inquiries(); }
  control::scaling::Autoscaler& autoscaler() { return autoscaler_; }
  int64_t shed_events() const { return announcer_.shed(); }

 private:
  std::optional<control::Write> next_of(control::Step& step, Time now) const;
  Time reports_resume() const;
  bool defers_first_decision(Time now);

  Settings settings_;
  engine::Engine engine_;
  assembly::Assembler cache_;
  control::Announcer announcer_;
  control::preparation::Preparer preparer_{engine_, cache_, settings_};
  control::Binder binder_;
  control::Releaser releaser_;
  control::DryRunner dry_runner_{cache_, announcer_};
  control::Admitter admitter_;
  control::Descheduler descheduler_{engine_, cache_, settings_, announcer_};
  control::recovery::Untracker untracker_{cache_};
  control::recovery::NodeFailures node_failures_{engine_, cache_, settings_, announcer_};
  control::recovery::StartTimeouts start_timeouts_{engine_, cache_, settings_};
  control::recovery::NodeMarker node_marker_{cache_, announcer_};
  control::PolicyReporter policy_reporter_;
  control::Failer failer_{engine_, cache_};
  control::scaling::Autoscaler autoscaler_{{engine_, cache_, settings_.autoscaling, announcer_}};
  control::scaling::Requester requester_{{engine_, cache_, settings_.autoscaling, announcer_}};
  control::scaling::Keeper keeper_{{engine_, cache_, settings_.autoscaling, announcer_}};
  control::scaling::Placeholders placeholders_{
      {engine_, cache_, settings_.autoscaling, announcer_}};
  control::dispatch::Workers workers_;
  control::dispatch::Dispatcher dispatcher_{{cache_, workers_, settings_.dispatching}, announcer_};
  control::dispatch::WorkerReporter worker_reporter_{{cache_, workers_, settings_.dispatching}};
  control::volcano::JobController volcano_jobs_{engine_, cache_, settings_, announcer_};
  control::volcano::FlowController volcano_flows_{cache_, settings_};
  control::volcano::CronController volcano_crons_{cache_, settings_, announcer_};
  control::volcano::StatusReporter volcano_reporter_{engine_, cache_, settings_};
  control::Chronicler chronicler_{cache_};
  control::QueueReporter queue_reporter_;
  control::GroupReporter group_reporter_{engine_, cache_};
  control::Reporter reporter_;
  control::Brakeman brakeman_{engine_, cache_, settings_};
  control::Shadow shadow_{engine_, cache_, announcer_};
  std::vector<control::Step*> steps_;  // the most urgent first

  size_t urgent_steps_ = 0;
  bool has_decided_ = false;
  Time first_decision_by_ = kNever;  // while it is deferred
  Time busy_until_ = {};
  Time reported_at_ = {};  // when there was last nothing left to write
  Time next_decision_ = kNever;
  Time next_change_ = kNever;
  Time paused_until_ = control::kAtOnce;
};

}  // namespace muster::runtime
