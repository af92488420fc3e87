#pragma once

#include <algorithm>
#include <cstdint>

#include "engine/ledger/ledger.h"
#include "model/time.h"

namespace muster::engine {

// A token bucket for searches that are repeated after events. On a large, busy cluster both the
// events and the cost of each search grow with the nodes. The bucket refills in step with the
// nodes, so that the searches together cost no more than that. A small or calm cluster never
// empties it.
class StepBudget {
 public:
  explicit StepBudget(const Ledger& ledger) : ledger_(ledger) {}

  void spend(int64_t steps, Time now) {
    const Time full = now - time_to_earn(kCapacity);
    empty_until_ = std::min(std::max(empty_until_, full) + time_to_earn(steps), now + kLongestDebt);
  }

  bool is_empty(Time now) const { return now < empty_until_; }
  bool has(int64_t steps, Time now) const { return empty_until_ <= now - time_to_earn(steps); }
  // The first moment, from `time` on, at which some steps are left.
  Time next_available(Time time) const {
    return is_empty(time) ? std::chrono::ceil<std::chrono::seconds>(empty_until_) : time;
  }

 private:
  static constexpr int64_t kCapacity = 1'000'000;
  static constexpr int64_t kLeastStepsPerSecond = 100;
  static constexpr int64_t kNodesPerStepPerSecond = 40;
  static constexpr Duration kLongestDebt = std::chrono::minutes(5);

  Duration time_to_earn(int64_t steps) const {
    const auto nodes = static_cast<int64_t>(ledger_.node_limit());
    return Duration(std::chrono::seconds(steps)) /
           (kLeastStepsPerSecond + nodes / kNodesPerStepPerSecond);
  }

  const Ledger& ledger_;
  Time empty_until_ = Time::min();
};

}  // namespace muster::engine
