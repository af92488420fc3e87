#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scheduler/controllers/multikueue/worker_cache.h"
#include "scheduler/controllers/write.h"

namespace muster::controllers::multikueue {

// One round of asking the workers about one job, and choosing among their bids.
class BidRound {
 public:
  // How long a good bid is kept waiting for a better one.
  static constexpr Duration kGracePeriod{500};
  static constexpr Duration kTimeout = std::chrono::seconds(10);

  struct Bidder {
    std::string cluster;
    std::optional<dialects::Bid> bid = {};  // known beforehand for one that is not to be asked
    bool is_asked = false;
    int requests = 0;
  };

  // The bidders are in order of preference. `request` lacks only its cluster. With `only_now`, a
  // bid to start later is of no use.
  BidRound(WorkerCache& worker_cache, WorkerWrite request, std::vector<Bidder> bidders,
           bool only_now, Time now);

  // The next worker to ask, if any can be asked now.
  std::optional<WorkerWrite> next_request(Time now);
  void on_bid(const std::string& cluster, const dialects::Bid& bid, Time now);

  // Whether a tender that began now would be given bids that this one's choice makes untrue.
  bool blocks_other_rounds(Time now) const;
  bool is_decided(Time now) const;
  // When one of those two changes without news.
  Time next_deadline(Time now) const;

  // Once it is settled. Returns the cluster, or an empty text if none will do.
  std::string close(Time now);
  // Why each will not.
  std::string refusals() const;

 private:
  bool is_acceptable(const Bidder& bidder) const;
  const Bidder* best() const;
  bool awaits_prompt_worker(Time now) const;

  WorkerCache& worker_cache_;
  WorkerWrite request_;
  std::vector<Bidder> bidders_;
  bool only_now_;
  Time began_;
};

}  // namespace muster::controllers::multikueue
