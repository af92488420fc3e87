#pragma once

#include <algorithm>
#include <cstdint>

#include "model/time.h"

namespace muster {

// A delay that doubles with each failure, from `initial` up to `max`. It holds no state: the caller
// keeps either the previous delay or the number of retries.
struct ExponentialBackoff {
  Duration initial;
  Duration max;

  // The delay that follows `previous`, which is zero before the first failure.
  constexpr Duration after(Duration previous) const {
    return previous > max / 2 ? max : std::min(std::max(2 * previous, initial), max);
  }

  // The delay after a failure that `retries` others came before.
  constexpr Duration for_retry(int64_t retries) const {
    Duration delay = after(Duration::zero());
    for (; retries > 0 && delay > Duration::zero() && delay < max; --retries) delay = after(delay);
    return delay;
  }
};

}  // namespace muster
