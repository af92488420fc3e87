#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

#include "model/time.h"

namespace muster::engine {

// Limits work that can wait to so many search steps in each second, so that it leaves time for
// decisions. Steps beyond the limit are paid for in the seconds that follow.
class StepRateLimiter {
 public:
  explicit StepRateLimiter(int64_t steps_per_second) : rate_(steps_per_second) {}

  void spend(int64_t steps, Time now) {
    const Time second = std::chrono::floor<std::chrono::seconds>(now);
    spent_ = steps + (std::exchange(second_, second) == second ? spent_ : 0);
  }

  int64_t remaining(Time now) const {
    if (next_available(now) > now) return 0;
    return std::chrono::floor<std::chrono::seconds>(now) == second_ ? rate_ - spent_ : rate_;
  }

  // The first moment, from `time` on, at which some steps are left.
  Time next_available(Time time) const {
    return spent_ < rate_ ? time : std::max(time, second_ + std::chrono::seconds(spent_ / rate_));
  }

 private:
  int64_t rate_;
  int64_t spent_ = 0;
  Time second_ = {};
};

}  // namespace muster::engine
