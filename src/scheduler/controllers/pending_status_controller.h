#pragma once

#include <deque>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "model/timer_queue.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"

namespace muster::controllers {

// Tells each waiting pod why and until when, in its condition, and each waiting workload, in an
// event and on its Workload.
//
// It lets a workload come to rest first, since most wait only while their pods are being created.
// After that it looks again at intervals that grow with the backlog, and writes only what changed.
class PendingStatusController final : public Controller {
 public:
  PendingStatusController(engine::Engine& engine, const cache::Cache& cache,
                          EventRecorder& event_recorder)
      : engine_(engine), cache_(cache), event_recorder_(event_recorder) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  void on_decisions(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next_write(Time now) override;
  Time next_deadline() const override {
    return pods_.empty() && !record_ ? timer_queue_.next_deadline() : kAtOnce;
  }

 private:
  struct ReportState {
    Time stirred = kNever;    // the first change that is still to be reported
    std::string reason = {};  // of its last event
    std::optional<engine::StartEstimate> estimate = {};
  };

  bool is_reserved(WorkloadId id) const;
  std::string estimate_for(WorkloadId id, ReportState& known, Time now);
  void stir(WorkloadId id, Time now);
  void review(WorkloadId id, Time now);
  std::optional<Write> next_pod();

  engine::Engine& engine_;
  const cache::Cache& cache_;
  EventRecorder& event_recorder_;
  TimerQueue<WorkloadId> timer_queue_;
  absl::flat_hash_map<WorkloadId, ReportState> report_states_;

  // The workload that is being reported.
  std::optional<dialects::SetWorkloadStatus> record_;
  std::deque<PodId> pods_;
  std::optional<dialects::WaitCondition> condition_;
};

}  // namespace muster::controllers
