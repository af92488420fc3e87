#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "scheduler/cache/cache_view.h"
#include "scheduler/cache/write_feedback.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"
#include "scheduler/controllers/expectations.h"
#include "scheduler/controllers/work_queue.h"

namespace muster::controllers {

// Stops the pods of evicted workloads. A queued workload is stopped only once its Kueue Workload
// shows the eviction.
//
// Each pod first gets a DisruptionTarget condition. A Job or a framework is then suspended, so that
// its controller deletes the pods without counting them as failures. An owner without a queue is
// also marked, and is resumed when its pods are gone; that mark is the only stored state. Other
// pods are deleted directly, for their owner to recreate. So are the pods of an owner that cannot
// be suspended, or whose controller leaves them running.
class Evictor final : public Controller {
 public:
  Evictor(const engine::Engine& engine, const cache::CacheView& cache,
          cache::WriteFeedback& feedback, EventRecorder& event_recorder)
      : engine_(engine), cache_(cache), feedback_(feedback), event_recorder_(event_recorder) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override { return writes_.empty() ? queue_.next_deadline() : kAtOnce; }

 private:
  // How far the eviction of one workload has come.
  struct Progress {
    Expectations<PodId> pod_writes = Expectations<PodId>();
    int pods_in_flight = 0;      // the owner is suspended only after their outcomes
    int refusals = 0;            // of the owner's suspension or resumption
    bool has_kept_pods = false;  // the deletion of a pod was refused
    Time suspended_since = kNever;
    bool deletes = false;  // suspending has failed to stop the pods
  };

  // The write for each of the workload's pods, or nothing if it is not being evicted.
  std::optional<dialects::Evict> eviction_for(const cache::WorkloadEntry& entry) const;
  void evict_pods(const cache::WorkloadEntry& entry, dialects::Evict evict, WorkloadId victim,
                  Time now);
  void reconcile(const cache::WorkloadEntry& entry, Time now);
  void check_suspension(const cache::WorkloadEntry& entry, Time now);
  void on_refusal(const Write& write, const std::string& cause, Time now);
  void delete_pods_instead(WorkloadId id, std::string_view cause, Time now);

  const engine::Engine& engine_;
  const cache::CacheView& cache_;
  cache::WriteFeedback& feedback_;
  EventRecorder& event_recorder_;
  WorkQueue<WorkloadId> queue_;
  std::map<WorkloadId, Progress> progress_;
  Expectations<WorkloadId> owner_writes_;
  std::deque<Write> writes_;
};

}  // namespace muster::controllers
