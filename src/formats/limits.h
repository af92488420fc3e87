#pragma once

#include <cstddef>

namespace muster::formats {

constexpr size_t kMaxFileBytes = size_t{1} << 30;
constexpr int kMaxNesting = 100;
// The nesting limit for JSON from a server. The API server stores 10,000 levels, and lists and
// reviews add a few.
constexpr size_t kMaxJsonNesting = 10'100;

// Aliases may add this much text to a file, up to kMaxFileBytes. Thousands of nodes can share one
// anchor, while anchors that double at each step are stopped within milliseconds.
constexpr size_t kAliasBytesPerFile = size_t{16} << 20;
constexpr size_t kAliasBytesPerInputByte = 100;

}  // namespace muster::formats
