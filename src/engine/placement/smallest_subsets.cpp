#include "engine/placement/smallest_subsets.h"

#include <numeric>

namespace muster::engine {

SmallestSubsets::SmallestSubsets(std::span<const int32_t> sizes, int64_t need)
    : need_(need), sums_(sizes.size() + 1) {
  std::inclusive_scan(sizes.begin(), sizes.end(), sums_.begin() + 1, std::plus(), int64_t{0});
  while (sums_[chosen_.size()] < need) chosen_.push_back(chosen_.size());
  total_ = sums_[chosen_.size()];
}

// Advances the last index that can move, and packs the later ones directly behind it. If even that
// subset is too small, so is every one further on.
bool SmallestSubsets::next() {
  int64_t before = total_;
  for (size_t at = chosen_.size(); at-- > 0;) {
    before -= sum(chosen_[at], 1);
    const size_t first = chosen_[at] + 1;
    const size_t count = chosen_.size() - at;
    if (first + count >= sums_.size() || before + sum(first, count) < need_) continue;
    std::iota(chosen_.begin() + static_cast<std::ptrdiff_t>(at), chosen_.end(), first);
    total_ = before + sum(first, count);
    return true;
  }
  return false;
}

}  // namespace muster::engine
