#pragma once

#include <deque>
#include <map>
#include <set>
#include <tuple>

#include <absl/container/flat_hash_map.h>

#include "model/timer_queue.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/event_recorder.h"
#include "scheduler/controllers/multikueue/bid_round.h"
#include "scheduler/controllers/multikueue/dispatch_lifecycle.h"

namespace muster::controllers::multikueue {

// The controller of MultiKueue's admission check. It takes each job on its journey, one write at a
// time, and holds the tenders that choose their clusters, one after another.
class Dispatcher final : public Controller {
 public:
  Dispatcher(const DispatchContext& context, EventRecorder& event_recorder)
      : context_(context), event_recorder_(event_recorder) {}

  void on_changes(const cache::CacheChanges& changes, Time now) override;
  std::optional<Write> next_write(Time now) override;
  void on_outcome(const Write& write, const Outcome& outcome, Time now) override;
  Time next_deadline() const override {
    return std::min(timer_queue_.next_deadline(), rounds_due_);
  }

  // When the workers are next asked about a job that waits. If none of them has changed since the
  // last time, nothing follows from that.
  Time next_idle_deadline() const {
    return can_begin_ ? std::max(rebids_.next_deadline(), quiet_until_) : kNever;
  }
  Duration rebid_interval() const;

 private:
  using JobId = uint64_t;

  struct DispatchedJob {
    cache::WorkloadKey job;
    WorkloadId workload = WorkloadId::None;
    DispatchState state = {};
    DispatchAction::Want want = DispatchAction::Want::Nothing;
    bool is_writing = false;
    Time resumes = {};
    Duration pause = {};
  };

  struct OpenRound {
    JobId id;
    DispatchAction::Want want;
    BidRound bidding;
  };

  JobId track(const cache::WorkloadKey& job);
  void forget(JobId id);
  std::optional<Write> reconcile(JobId id, Time now);
  void set_want(JobId id, DispatchAction::Want want, Time now);
  void record_event(const DispatchedJob& state, const dialects::AnyWrite& any_write);

  // dispatcher_tenders.cpp
  std::optional<Write> run_bid_rounds(Time now);
  std::optional<JobId> next_job_to_bid(Time now);
  void begin_round(JobId id, Time now);
  std::vector<BidRound::Bidder> bidders_for(const cache::WorkloadEntry& entry, Time now) const;
  void end_round(OpenRound& round, Time now);

  DispatchContext context_;
  EventRecorder& event_recorder_;
  std::map<cache::WorkloadKey, JobId> ids_;
  absl::flat_hash_map<WorkloadId, JobId> ids_by_workload_;
  std::map<JobId, DispatchedJob> jobs_;
  uint64_t last_id_ = 0;  // of cases and of rounds
  TimerQueue<JobId> timer_queue_;

  std::set<std::tuple<int64_t, Time, JobId>> first_bids_;  // by priority and age
  TimerQueue<JobId> rebids_;
  std::map<uint64_t, OpenRound> rounds_;
  Time rounds_due_ = kNever;
  Time quiet_until_ = {};  // while a job moves, the room that it was offered is not offered again
  JobId moving_job_ = 0;
  bool can_begin_ = true;
};

}  // namespace muster::controllers::multikueue
