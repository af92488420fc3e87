#pragma once

#include <algorithm>

#include "model/time.h"
#include "scheduler/loop/write_selector.h"

namespace muster::service {

// Limits how many writes may await a response. The limit shrinks when the API server's priority and
// fairness rejects writes, and then doubles at intervals. Without that the next burst would be
// rejected too, with a longer Retry-After each time.
class WriteWindow {
 public:
  bool has_capacity(Time now) const { return in_flight_ < size(now); }
  // Half of the window is kept for urgent writes, so that one never waits for a place.
  loop::WriteRoom room(Time now) const {
    return 2 * in_flight_ < size(now) ? loop::WriteRoom::Any : loop::WriteRoom::OnlyUrgent;
  }
  int in_flight() const { return in_flight_; }

  void on_sent() { ++in_flight_; }
  void on_answered() { --in_flight_; }
  // Call this on a 429. Rejections return first, so the writes that are still in flight are about
  // as many as the server has seats for.
  void narrow(Time now) {
    narrowed_to_ = std::max(1, std::min(size(now) - 1, in_flight_));
    narrowed_at_ = now;
  }

 private:
  static constexpr int kWidest = 64;
  static constexpr Duration kTimeToDouble = std::chrono::seconds(5);

  int size(Time now) const {
    int size = narrowed_to_;
    for (Time at = narrowed_at_ + kTimeToDouble; at <= now && size < kWidest; at += kTimeToDouble)
      size *= 2;
    return std::min(size, kWidest);
  }

  int in_flight_ = 0;
  int narrowed_to_ = kWidest;
  Time narrowed_at_ = {};
};

}  // namespace muster::service
