#pragma once

#include <deque>
#include <optional>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "model/round_robin_queue.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"
#include "scheduler/controllers/work_queue.h"

namespace muster::controllers {

// Tells users why a workload waits and when it may start: in the PodScheduled condition of each
// waiting pod, in the QuotaReserved condition of its Workload, and in a FailedScheduling event.
//
// A workload is first synced when it has stopped changing, since most workloads wait only while
// their pods are being created. After that it is synced at an interval that grows with the backlog,
// and only what has changed is written.
class PendingStatusController final : public Controller {
 public:
  PendingStatusController(engine::Engine& engine, const cache::CacheView& cache,
                          EventRecorder& events)
      : engine_(engine), cache_(cache), events_(events) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  Time next_deadline() const override {
    const bool is_idle = pods_to_write_.empty() && !workload_write_ && due_.empty();
    return is_idle ? queue_.next_deadline() : kAtOnce;
  }

 private:
  struct ReportState {
    Time first_change = kNever;                          // since the last sync
    std::string event_reason = {};                       // the pod condition's, at the last event
    std::optional<engine::StartEstimate> estimate = {};  // as it was last written
  };

  void mark_dirty(WorkloadId id, Time now);
  void sync(WorkloadId id, Time now);
  Duration resync_interval() const;
  std::string estimate_suffix(WorkloadId id, ReportState& state, Time now);
  std::optional<Write> next_pod_write();

  engine::Engine& engine_;
  const cache::CacheView& cache_;
  EventRecorder& events_;
  WorkQueue<WorkloadId> queue_;
  RoundRobinQueue<WorkloadId> due_;  // taken from `queue_`
  absl::flat_hash_map<WorkloadId, ReportState> states_;

  // What is left to write of the last sync. A pod's write is made only when it can be sent.
  std::optional<dialects::SetWorkloadStatus> workload_write_;
  std::deque<PodId> pods_to_write_;
  std::optional<dialects::WaitCondition> pod_condition_;
};

}  // namespace muster::controllers
