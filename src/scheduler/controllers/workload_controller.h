#pragma once

#include <string>

#include <absl/container/flat_hash_map.h>

#include "model/timer_queue.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"

namespace muster::controllers {

// Takes each queued workload through its lifecycle, one write at a time. Those that hold quota go
// before those that only wait.
class WorkloadController final : public Controller {
 public:
  WorkloadController(engine::Engine& engine, cache::Cache& cache, const Settings& settings,
                     EventRecorder& event_recorder)
      : engine_(engine), cache_(cache), settings_(settings), event_recorder_(event_recorder) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override {
    return std::min(urgent_.next_deadline(), routine_.next_deadline());
  }

 private:
  // The last write, which is not sent again while the cache may just be behind.
  struct Sent {
    size_t action = 0;
    std::string version = {};
    Time again_at = kNever;  // never while it is in flight
    Duration pause = {};
    bool evicts = false;
    int failures = 0;          // of such writes in a row, which are known not to have happened
    bool is_in_doubt = false;  // one of those that came before may yet land
  };

  void schedule(WorkloadId id, Time time);
  std::optional<Write> reconcile(WorkloadId id, Time now);
  void on_success(const Write& write);
  void on_failure(const Write& write, const Outcome& outcome, Sent& sent, Time now);
  void record_event(const cache::WorkloadEntry& entry, const dialects::SetWorkloadStatus& change);

  engine::Engine& engine_;
  cache::Cache& cache_;
  const Settings& settings_;
  EventRecorder& event_recorder_;
  TimerQueue<WorkloadId> urgent_;
  TimerQueue<WorkloadId> routine_;
  absl::flat_hash_map<WorkloadId, Sent> sent_;
  absl::btree_set<WorkloadId> reprieved_;
};

}  // namespace muster::controllers
