#pragma once

#include <chrono>
#include <optional>

#include "model/backoff.h"
#include "model/time.h"

namespace muster {

// What happens to an admitted workload whose pods do not become ready: `waitForPodsReady`.
struct ReadinessSettings {
  std::optional<Duration> timeout = std::chrono::minutes(30);
  // The timeout for a workload that was ready once.
  std::optional<Duration> recovery_timeout = std::chrono::minutes(30);
  Duration base_backoff = std::chrono::minutes(1);
  Duration max_backoff = std::chrono::hours(1);
  std::optional<int> max_retries = {};
  bool keeps_place = false;  // a requeued workload is ordered by its creation, not its eviction

  Duration next_backoff(Duration last) const {
    return ExponentialBackoff{base_backoff, max_backoff}.after(last);
  }
};

}  // namespace muster
