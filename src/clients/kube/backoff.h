#pragma once

#include <cstdint>
#include <optional>
#include <random>

#include "model/time.h"

namespace muster::kube {

// The waits between attempts: 0.8 s doubling to 30 s, each up to a quarter longer by chance, so
// that clients that failed together do not return together.
class Backoff {
 public:
  explicit Backoff(uint32_t seed) : random_(seed) {}

  // Waits at least as long as the server asked, within reason.
  Duration next(std::optional<Duration> retry_after = std::nullopt);
  void reset() { step_ = kFirst; }

  // Between `least` and `most`, by chance.
  Duration between(Duration least, Duration most);

 private:
  static constexpr Duration kFirst{800};

  std::minstd_rand random_;
  Duration step_ = kFirst;
};

}  // namespace muster::kube
