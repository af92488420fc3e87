#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

#include "model/time.h"

namespace muster::faults {

// Seeded random numbers. The standard distributions are not used, because they differ between
// libraries and a seed must mean the same everywhere.
class Random {
 public:
  explicit Random(uint64_t seed) : generator_(seed) {}

  int between(int least, int most) {
    return least + static_cast<int>(generator_() % static_cast<uint64_t>(most - least + 1));
  }
  size_t below(size_t count) { return generator_() % count; }
  bool percent(int chance) { return between(0, 99) < chance; }
  Duration up_to(Duration most) { return Duration(between(1, static_cast<int>(most.count()))); }
  template <typename Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }

 private:
  std::mt19937_64 generator_;
};

}  // namespace muster::faults
