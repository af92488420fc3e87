#pragma once

#include <algorithm>

#include "model/time.h"

namespace muster::service {

// How many writes may await an answer. A server that had too few seats for one burst has too few
// for the next, and asks for a longer pause each time.
class WriteWindow {
 public:
  bool has_capacity(Time now) const { return in_flight_ < size(now); }
  int in_flight() const { return in_flight_; }

  void on_sent() { ++in_flight_; }
  void on_answered() { --in_flight_; }
  // Refusals come back first, so what is still out is what the server had seats for.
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
