#pragma once

#include <cstddef>
#include <cstdint>

namespace muster {

// For ids that are counted up. Things that were made together are used together, so it puts runs of
// them side by side in Abseil's tables, which take the place from all but the lowest seven bits.
struct SerialHash {
  template <typename Id>
  size_t operator()(Id id) const {
    constexpr uint64_t kRun = 8;
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const auto serial = static_cast<uint64_t>(id);
    const uint64_t place = (serial / kRun * kGoldenRatio >> 32) * kRun + serial % kRun;
    return place << 7 | serial * kGoldenRatio >> 57;
  }
};

}  // namespace muster
