#pragma once

#include <cstddef>
#include <optional>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include "scheduler/cache/cache_view.h"
#include "scheduler/cache/write_feedback.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"
#include "scheduler/controllers/expectations.h"
#include "scheduler/controllers/work_queue.h"

namespace muster::controllers {

// Takes each queued workload through the lifecycle of its Kueue Workload, one write at a time.
// Workloads that hold quota are synced before those that are only pending. `next_action` chooses
// the writes; this class paces and retries them.
class WorkloadController final : public Controller {
 public:
  WorkloadController(engine::Engine& engine, const cache::CacheView& cache,
                     cache::WriteFeedback& feedback, const Settings& settings,
                     EventRecorder& event_recorder)
      : engine_(engine),
        cache_(cache),
        feedback_(feedback),
        settings_(settings),
        event_recorder_(event_recorder) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return queue_.next_deadline(); }

 private:
  // A workload's latest write, and how the attempts at writes of that type have gone.
  struct LastWrite {
    size_t type = 0;           // the index in the variant of writes
    bool evicts = false;       // the brake has counted this eviction
    int failures = 0;          // attempts in a row that are known not to have happened
    bool is_in_doubt = false;  // an earlier attempt may yet land
  };

  SyncPriority priority_of(WorkloadId id) const;
  void enqueue(WorkloadId id, Time due) { queue_.add(id, due, priority_of(id)); }
  std::optional<Write> reconcile(WorkloadId id, Time now);
  void forget_last_write(WorkloadId id);
  void on_success(const Write& write);
  void on_failure(const Write& write, const Outcome& outcome, LastWrite& last, Time now);
  void record_event(const cache::WorkloadEntry& entry, const dialects::SetWorkloadStatus& change);

  engine::Engine& engine_;
  const cache::CacheView& cache_;
  cache::WriteFeedback& feedback_;
  const Settings& settings_;
  EventRecorder& event_recorder_;
  WorkQueue<WorkloadId> queue_;
  Expectations<WorkloadId> expectations_;
  absl::flat_hash_map<WorkloadId, LastWrite> last_writes_;
  absl::btree_set<WorkloadId> deferred_evictions_;  // until the brake changes
};

}  // namespace muster::controllers
