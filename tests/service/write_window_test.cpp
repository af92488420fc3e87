#include "service/write_window.h"

#include <gtest/gtest.h>

namespace muster::service {
namespace {

using namespace std::chrono_literals;

int fill(WriteWindow& window, Time now) {
  while (window.has_capacity(now)) window.on_sent();
  return window.in_flight();
}

TEST(WriteWindow, NarrowsToWhatTheServerTookAndWidensAgain) {
  WriteWindow window;
  const Time start{1h};
  ASSERT_EQ(fill(window, start), 64);
  while (window.in_flight() > 10) {
    window.on_answered();
    window.narrow(start);
  }
  while (window.in_flight() > 0) window.on_answered();
  EXPECT_EQ(fill(window, start + 4s), 10);
  EXPECT_EQ(fill(window, start + 5s), 20);
  EXPECT_EQ(fill(window, start + 24h), 64);
}

TEST(WriteWindow, NeverCloses) {
  WriteWindow window;
  const Time start{1h};
  window.narrow(start);
  window.narrow(start);
  EXPECT_EQ(fill(window, start), 1);
}

}  // namespace
}  // namespace muster::service
