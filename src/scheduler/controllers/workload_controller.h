#pragma once

#include <cstddef>
#include <optional>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include "model/round_robin_queue.h"
#include "scheduler/cache/cache_view.h"
#include "scheduler/cache/write_feedback.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"
#include "scheduler/controllers/expectations.h"
#include "scheduler/controllers/work_queue.h"

namespace muster::controllers {

// Takes each queued workload through the lifecycle of its Kueue Workload, one write at a time.
// `next_action` chooses the writes; this class paces and retries them, and has the queues take
// turns.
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
  Time next_deadline() const override { return due_.empty() ? queue_.next_deadline() : kAtOnce; }

  // The controller that creates the Workloads of work that waits, which is not urgent.
  Controller& for_waiting_work() { return waiting_work_; }
  // Whether some job was just admitted, and its controller has yet to create a pod.
  bool awaits_first_pods() const { return awaiting_pods_.size() > 0; }

 private:
  class WaitingWork final : public Controller {
   public:
    explicit WaitingWork(WorkloadController& owner) : owner_(owner) {}
    std::optional<Write> next_write(Time now) override {
      return owner_.sync_from(owner_.waiting_, now);
    }
    void on_outcome(const Write& write, const Outcome& outcome, Time now) override {
      owner_.on_outcome(write, outcome, now);
    }
    Time next_deadline() const override { return owner_.waiting_.empty() ? kNever : kAtOnce; }

   private:
    WorkloadController& owner_;
  };

  // A workload's latest write, and how the attempts at writes of that type have gone.
  struct LastWrite {
    size_t type = 0;           // the index in the variant of writes
    bool evicts = false;       // the brake has counted this eviction
    int failures = 0;          // attempts in a row that are known not to have happened
    bool is_in_doubt = false;  // an earlier attempt may yet land
  };

  std::optional<Write> sync_from(RoundRobinQueue<WorkloadId>& turns, Time now);
  std::optional<Write> reconcile(WorkloadId id, bool may_wait, Time now);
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
  RoundRobinQueue<WorkloadId> due_;      // taken from `queue_`
  RoundRobinQueue<WorkloadId> waiting_;  // these have no quota, and lack only their Workload
  WaitingWork waiting_work_{*this};
  TimerQueue<WorkloadId> awaiting_pods_;
  Expectations<WorkloadId> expectations_;
  absl::flat_hash_map<WorkloadId, LastWrite> last_writes_;
  absl::btree_set<WorkloadId> deferred_evictions_;  // until the brake changes
};

}  // namespace muster::controllers
