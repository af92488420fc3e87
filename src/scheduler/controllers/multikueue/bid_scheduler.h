#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "model/timer_queue.h"
#include "scheduler/controllers/controller.h"
#include "scheduler/controllers/multikueue/bid_round.h"
#include "scheduler/controllers/multikueue/dispatch_lifecycle.h"

namespace muster::controllers::multikueue {

// Decides when each job gets a round of bids, and runs the rounds. Jobs that have never had one go
// first, by priority and age. The others bid again at an interval that grows with their number.
class BidScheduler {
 public:
  using JobId = uint64_t;
  using Want = DispatchAction::Want;

  struct RoundResult {
    JobId job = 0;
    Want want = Want::Nothing;
    std::string winner = {};    // empty if the job is to stay where it is
    std::string refusals = {};  // why no cluster takes a job that has none
  };

  explicit BidScheduler(const DispatchContext& context) : context_(context) {}

  // Says what a job needs bids for. A change cancels the job's open round. A job that `was_refused`
  // waits for the interval, since a cluster that refused it against its own bid might do so again.
  void set_want(JobId id, const cache::WorkloadKey& key, Want want, bool was_refused, Time now);
  // Brings forward the next round of every job that has no cluster.
  void rebid_unassigned(Time now);
  // Call this when a worker's copies or requests in flight have changed, which may unblock a round.
  void mark_dirty() { due_ = kAtOnce; }

  // Ends the rounds that are decided. Call `next_request` after it.
  std::vector<RoundResult> close_rounds(Time now);
  // Begins the next round if that is possible, and returns the next request for a bid.
  std::optional<Write> next_request(Time now);
  void on_bid(uint64_t ticket, const std::string& cluster, const dialects::Bid& bid, Time now);

  Time next_deadline() const { return due_; }
  // When a job next bids again. That leads to nothing unless a worker has changed.
  Time next_rebid() const {
    return can_begin_ ? std::max(rebids_.next_deadline(), quiet_until_) : kNever;
  }
  Duration rebid_interval() const;

 private:
  struct Applicant {
    cache::WorkloadKey key;
    Want want = Want::Nothing;
  };

  struct OpenRound {
    JobId job;
    Want want;
    BidRound round;
  };

  std::optional<JobId> next_job(Time now);
  void begin_round(JobId id, Time now);
  std::vector<BidRound::Bidder> bidders_for(const cache::WorkloadEntry& entry, Time now) const;
  RoundResult close_round(OpenRound& open, Time now);

  DispatchContext context_;
  std::map<JobId, Applicant> applicants_;                  // the jobs that want bids
  std::set<std::tuple<int64_t, Time, JobId>> first_bids_;  // by priority and age
  TimerQueue<JobId> rebids_;
  std::map<uint64_t, OpenRound> rounds_;  // by the ticket of their writes
  uint64_t last_ticket_ = 0;
  Time due_ = kNever;
  bool can_begin_ = true;
  // While one job moves, no other bids again, or it would be offered the same capacity.
  JobId moving_job_ = 0;
  Time quiet_until_ = {};
};

}  // namespace muster::controllers::multikueue
