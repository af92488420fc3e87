#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace muster::test {

// Polls until the condition holds: `ASSERT_TRUE(eventually([&] { return ...; }))`. The limit is
// generous because only a failing test waits for it.
[[nodiscard]] inline bool eventually(const std::function<bool()>& condition,
                                     std::chrono::seconds limit = std::chrono::seconds(90)) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return true;
}

}  // namespace muster::test
