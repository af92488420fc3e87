#pragma once

#include <algorithm>
#include <map>
#include <optional>

#include <absl/container/flat_hash_map.h>

#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"
#include "scheduler/controllers/multikueue/bid_scheduler.h"
#include "scheduler/controllers/multikueue/dispatch_lifecycle.h"
#include "scheduler/controllers/work_queue.h"

namespace muster::controllers::multikueue {

// The controller of MultiKueue's admission check. It takes each job through its dispatch lifecycle,
// one write at a time, and has the BidScheduler choose the job's cluster.
class Dispatcher final : public Controller {
 public:
  Dispatcher(const DispatchContext& context, EventRecorder& event_recorder)
      : context_(context), event_recorder_(event_recorder), bids_(context) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override {
    return std::min(queue_.next_deadline(), bids_.next_deadline());
  }
  // When the workers are next asked about a pending job. That leads to nothing unless one of them
  // has changed.
  Time next_idle_deadline() const { return bids_.next_rebid(); }
  Duration rebid_interval() const { return bids_.rebid_interval(); }

 private:
  // A job is tracked for as long as it has copies, so it can outlive its WorkloadId.
  using JobId = BidScheduler::JobId;

  struct DispatchedJob {
    cache::WorkloadKey key;
    WorkloadId workload = WorkloadId::None;
    DispatchState state = {};
  };

  JobId track(const cache::WorkloadKey& key);
  void forget(JobId id, Time now);
  std::optional<Write> reconcile(JobId id, Time now);
  void on_round_result(const BidScheduler::RoundResult& result, Time now);
  void record_event(const DispatchedJob& job, const dialects::WorkerWrite& write);

  DispatchContext context_;
  EventRecorder& event_recorder_;
  BidScheduler bids_;
  WorkQueue<JobId> queue_;
  std::map<JobId, DispatchedJob> jobs_;
  std::map<cache::WorkloadKey, JobId> ids_by_key_;
  absl::flat_hash_map<WorkloadId, JobId> ids_by_workload_;
  JobId last_id_ = 0;
};

}  // namespace muster::controllers::multikueue
