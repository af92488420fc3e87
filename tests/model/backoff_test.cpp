#include "model/backoff.h"

#include <chrono>

#include <gtest/gtest.h>

namespace muster {
namespace {

using namespace std::chrono_literals;

TEST(ExponentialBackoff, DoublesThePreviousDelayUpToTheMaximum) {
  constexpr ExponentialBackoff kBackoff{1s, 5s};
  EXPECT_EQ(kBackoff.after(0s), 1s);
  EXPECT_EQ(kBackoff.after(1s), 2s);
  EXPECT_EQ(kBackoff.after(2s), 4s);
  EXPECT_EQ(kBackoff.after(4s), 5s);
  EXPECT_EQ(kBackoff.after(5s), 5s);
}

TEST(ExponentialBackoff, GivesTheSameDelaysByTheNumberOfRetries) {
  constexpr ExponentialBackoff kBackoff{250ms, 30s};
  Duration delay = {};
  for (int retries = 0; retries < 12; ++retries) {
    delay = kBackoff.after(delay);
    EXPECT_EQ(kBackoff.for_retry(retries), delay) << retries;
  }
}

TEST(ExponentialBackoff, CopesWithAnyLimitsThatAUserMayConfigure) {
  EXPECT_EQ((ExponentialBackoff{1min, 10s}.for_retry(0)), 10s);
  EXPECT_EQ((ExponentialBackoff{0s, 10s}.for_retry(INT64_MAX)), 0s);
  EXPECT_EQ((ExponentialBackoff{1s, Duration::max()}.for_retry(INT64_MAX)), Duration::max());
}

}  // namespace
}  // namespace muster
