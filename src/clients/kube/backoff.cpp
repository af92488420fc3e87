#include "clients/kube/backoff.h"

#include <algorithm>

#include "model/backoff.h"

namespace muster::kube {
namespace {

constexpr ExponentialBackoff kRetryBackoff{Duration(800), std::chrono::seconds(30)};
constexpr Duration kLongestRetryAfter = std::chrono::minutes(5);

}  // namespace

Duration Backoff::next(std::optional<Duration> retry_after) {
  step_ = kRetryBackoff.after(step_);
  const Duration wait = between(step_, step_ + step_ / 4);
  return std::max(wait, std::min(retry_after.value_or(Duration::zero()), kLongestRetryAfter));
}

Duration Backoff::between(Duration least, Duration most) {
  // The standard distributions are not used, because they differ between libraries and a seed must
  // replay anywhere.
  return least + Duration(static_cast<int64_t>(random_()) % ((most - least).count() + 1));
}

}  // namespace muster::kube
