#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>

#include "model/timer_queue.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"

namespace muster::controllers {

// Takes an evicted workload off its nodes. A queued one is touched only once its Workload says so.
//
// Each pod is first told why. A Job or a framework is then suspended, which deletes its pods
// without counting them as failures. If it has no queue it is marked, and resumed when they are
// gone; that mark is all the state there is. Other pods are deleted, and are their owner's to make
// again. So are those of work that cannot be suspended, or whose controller leaves them running.
class Evictor final : public Controller {
 public:
  Evictor(const engine::Engine& engine, cache::Cache& cache, EventRecorder& event_recorder)
      : engine_(engine), cache_(cache), event_recorder_(event_recorder) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override {
    return writes_.empty() ? timer_queue_.next_deadline() : kAtOnce;
  }

 private:
  // Writes that were sent, and that the cache may not show yet.
  struct Sent {
    std::optional<std::string> job_version = {};
    std::set<PodId> pods = {};
    int pods_in_flight = 0;
    int refusals = 0;            // of its suspension or its resumption
    bool has_kept_pods = false;  // whose deletion was refused
    Time suspended_since = kNever;
    bool deletes = false;  // the suspension has failed to stop its pods
  };

  // What its pods are told; nothing if it is not being evicted.
  std::optional<Evict> eviction_for(const cache::WorkloadEntry& entry) const;
  void evict_pods(const cache::WorkloadEntry& entry, Evict evict, WorkloadId victim);
  void reconcile(const cache::WorkloadEntry& entry, Time now);
  void check_suspension(const cache::WorkloadEntry& entry, Time now);
  void on_refusal(const Write& write, const std::string& cause, Time now);
  void delete_pods_instead(WorkloadId id, std::string_view cause, Time now);

  const engine::Engine& engine_;
  cache::Cache& cache_;
  EventRecorder& event_recorder_;
  TimerQueue<WorkloadId> timer_queue_;
  std::map<WorkloadId, Sent> sent_;
  std::deque<Write> writes_;
};

}  // namespace muster::controllers
