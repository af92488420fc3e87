#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scheduler/controllers/multikueue/worker_cache.h"
#include "scheduler/controllers/write.h"

namespace muster::controllers::multikueue {

// One round of asking the worker clusters for bids on one job, and choosing among the bids.
class BidRound {
 public:
  // How long an acceptable bid waits for a better one.
  static constexpr Duration kGracePeriod{500};
  static constexpr Duration kTimeout = std::chrono::seconds(10);

  struct Bidder {
    std::string cluster;
    std::optional<dialects::Bid> bid = {};  // preset for a worker that is not to be asked
    bool is_asked = false;
    int requests = 0;
  };

  // The bidders are in order of preference. `request` is complete but for its cluster. With
  // `only_now`, a bid to start later is not acceptable.
  BidRound(WorkerCache& worker_cache, dialects::WorkerWrite request, std::vector<Bidder> bidders,
           bool only_now, Time now);

  // The request for the next worker, if one can be asked at `now`.
  std::optional<dialects::WorkerWrite> next_request(Time now);
  void on_bid(const std::string& cluster, const dialects::Bid& bid, Time now);

  // Whether another round must wait, because this round's choice would invalidate its bids.
  bool blocks_other_rounds(Time now) const;
  bool is_decided(Time now) const;
  // When the results of `blocks_other_rounds` and `is_decided` may change without another bid.
  Time next_deadline(Time now) const;

  // Ends a decided round. Returns the winning cluster, or an empty string if no bid is acceptable.
  std::string close(Time now);
  // Each worker's reason for not taking the job, as one message.
  std::string refusals() const;

 private:
  bool is_acceptable(const Bidder& bidder) const;
  const Bidder* best() const;
  bool awaits_prompt_worker(Time now) const;

  WorkerCache& worker_cache_;
  dialects::WorkerWrite request_;
  std::vector<Bidder> bidders_;
  bool only_now_;
  Time began_;
};

}  // namespace muster::controllers::multikueue
