#pragma once

#include <chrono>
#include <optional>

#include "model/time.h"

namespace muster {

// When nodes and quota are reserved for a workload that has waited long.
struct ReservationSettings {
  static constexpr int kMaxDepth = 64;

  // How long a workload waits before it may reserve; if unset, waiting earns no reservation.
  std::optional<Duration> after = std::chrono::minutes(10);
  // How long a reservation that waits for work with no known end may go without progress.
  Duration timeout = std::chrono::hours(1);
  int depth = 2;             // how many reservations may exist at once
  bool defragments = false;  // restartable workloads may be moved to make room for larger ones
};

}  // namespace muster
