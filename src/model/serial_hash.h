#pragma once

#include <cstddef>
#include <cstdint>

namespace muster {

// A hash for sequential ids. Objects that were created together are used together, so this keeps
// runs of ids adjacent in Abseil's tables, which take the position from all but the lowest seven
// bits.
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
