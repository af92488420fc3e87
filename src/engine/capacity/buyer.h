#pragma once

#include <optional>
#include <span>

#include "engine/admission/judge.h"
#include "engine/capacity/offers.h"

namespace muster::engine {

// What the ceilings on the whole cluster leave.
struct Ceiling {
  int64_t nodes = 0;
  Amount gpus = 0;
};

// Finds the fewest future nodes, from the best offers, with which one workload could start.
class Buyer {
 public:
  Buyer(const Scene& scene, Depot& depot, const Work& work, const Outlook& outlook);

  // With no more nodes than are open.
  std::optional<Plan> try_as_is();
  bool has_quota() const { return has_quota_; }
  bool is_whole(const std::optional<Plan>& plan) const { return seats_in(plan) >= unplaced_; }

  // Must seat more than `base` does. The nodes of a plan are left on trial, and no others.
  std::optional<Plan> try_offers(std::span<const Offer> offers, const Ceiling& ceiling,
                                 const std::optional<Plan>& base);
  int64_t steps() const { return steps_; }

 private:
  static int seats_in(const std::optional<Plan>& plan) {
    return plan ? static_cast<int>(plan->preemption.placement.assignments.size()) : 0;
  }
  void trim(Lot& lot, std::optional<Plan>& plan);

  const Scene& scene_;
  Depot& depot_;
  const Work& work_;
  Outlook outlook_;
  int unplaced_ = 0;
  bool has_quota_ = false;
  int64_t steps_ = 0;
};

}  // namespace muster::engine
