#pragma once

#include <cstdint>
#include <optional>
#include <random>

#include "model/time.h"

namespace muster::kube {

// The waits between attempts: 0.8 s doubling to 30 s, each with up to a quarter of jitter, so that
// clients that failed together do not retry together.
class Backoff {
 public:
  explicit Backoff(uint32_t seed) : random_(seed) {}

  // Returns the next wait. It is at least the server's Retry-After, up to a limit.
  Duration next(std::optional<Duration> retry_after = std::nullopt);
  void reset() { step_ = {}; }

  // Returns a random duration between `least` and `most`.
  Duration between(Duration least, Duration most);

 private:
  std::minstd_rand random_;
  Duration step_ = {};  // the last wait, without its jitter
};

}  // namespace muster::kube
