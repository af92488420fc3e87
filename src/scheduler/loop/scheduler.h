#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/engine.h"
#include "model/settings.h"
#include "scheduler/cache/cache.h"
#include "scheduler/controllers/autoscaling/autoscaler.h"
#include "scheduler/controllers/multikueue/worker_cache.h"
#include "scheduler/loop/scheduler_options.h"
#include "scheduler/loop/write_selector.h"

namespace muster::loop {

struct ControllerSet;

// The cache, the engine and the controllers: all of Muster that is the same live and simulated. It
// has no clock, thread or I/O. Its owner drives it in turns:
//
//   1. `set`, `remove` and `on_outcome` report what has happened.
//   2. `apply_changes` brings the engine and the controllers up to date. A standby stops here.
//   3. `decide` runs a scheduling cycle.
//   4. `next_write` is called for as long as the owner can send writes.
class Scheduler {
 public:
  explicit Scheduler(SchedulerOptions options);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  void set(dialects::Object object) { cache_.set(std::move(object)); }
  void remove(const dialects::Object& object) { cache_.remove(object); }
  // Says whether a kind is installed and may be read, so that its objects can be expected.
  void set_served(const dialects::Kind& kind, bool is_served);
  void on_outcome(const PendingWrite& pending, const controllers::Outcome& outcome, Time now) {
    writes_.on_outcome(pending, outcome, now);
  }

  cache::CacheChanges apply_changes(Time now);
  void decide(Time now);
  // Returns the most urgent write: binds, evictions and admissions, then the writes for work that
  // waits and statuses, then events.
  std::optional<PendingWrite> next_write(Time now, WriteRoom room = WriteRoom::Any);

  // When to take another turn even if no object changes.
  Time next_decision() const;
  // The same, leaving out the periodic turns that cannot decide anything new while no object
  // changes. A simulation is at rest when this is kNever.
  Time next_change() const;
  // When `next_write` should be called again.
  Time next_write_time(WriteRoom room = WriteRoom::Any) const {
    return writes_.next_deadline(room);
  }
  // When the dispatcher next asks the worker clusters for bids that they have refused before.
  Time next_worker_poll() const;
  Duration worker_poll_interval() const;

  // Says what would happen to a job that has not been submitted. Call `decide` first.
  engine::Preview preview(dialects::Object work, Time now, bool with_suggestions);
  // Returns the write that quarantines the workload being scheduled, for a process that is about to
  // die, so that its successor does not crash on the same workload.
  std::optional<controllers::Write> crash_write(Time now) const;
  // The warnings that every view must show, such as that evictions are paused.
  std::vector<std::string> notices() const;
  // How many Kubernetes events have been dropped under load.
  int64_t shed_events() const;

  const Settings& settings() const { return options_.settings; }
  engine::Engine& engine() { return engine_; }
  const engine::Engine& engine() const { return engine_; }
  const cache::CacheView& cache() const { return cache_; }

  // These take the results of calls to metrics sources, extenders, providers and worker clusters.
  cache::TelemetryPolicies& telemetry() { return cache_.telemetry(); }
  cache::ExtenderCalls& extender_calls() { return cache_.extender_calls(); }
  controllers::autoscaling::Autoscaler& autoscaler();
  controllers::multikueue::WorkerCache& worker_cache();

 private:
  bool defers_first_decision(Time now);

  SchedulerOptions options_;
  engine::Engine engine_;
  cache::Cache cache_;
  // A pointer, so that users of this header do not compile every controller's.
  std::unique_ptr<ControllerSet> controllers_;
  WriteSelector writes_;

  bool has_decided_ = false;
  Time first_decision_by_ = kNever;  // set while it is deferred
  Time next_decision_ = kNever;
  Time next_change_ = kNever;
};

}  // namespace muster::loop
