#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace muster::engine {

// Steps through the smallest subsets of `sizes` that add up to at least `need`, starting with the
// largest sizes. `sizes` is in descending order, and all of it together must be enough.
class SmallestSubsets {
 public:
  SmallestSubsets(std::span<const int32_t> sizes, int64_t need);

  // Indexes into `sizes`, ascending.
  std::span<const size_t> current() const { return chosen_; }
  bool next();

 private:
  int64_t sum(size_t first, size_t count) const { return sums_[first + count] - sums_[first]; }

  int64_t need_;
  std::vector<int64_t> sums_;  // prefix sums
  std::vector<size_t> chosen_;
  int64_t total_ = 0;
};

}  // namespace muster::engine
