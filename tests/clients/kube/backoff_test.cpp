#include "clients/kube/backoff.h"

#include <gtest/gtest.h>

namespace muster::kube {
namespace {

using namespace std::chrono_literals;

TEST(Backoff, DoublesToALimitAndStartsOver) {
  Backoff backoff(1);
  for (const int step : {800, 1600, 3200, 6400, 12800, 25600, 30000, 30000}) {
    const int64_t wait = backoff.next().count();
    EXPECT_GE(wait, step);
    EXPECT_LE(wait, step + step / 4);
  }
  backoff.reset();
  EXPECT_LE(backoff.next(), 1s);
}

TEST(Backoff, JitterFollowsTheSeed) {
  EXPECT_EQ(Backoff(1).next(), Backoff(1).next());
  EXPECT_NE(Backoff(1).next(), Backoff(2).next());
}

TEST(Backoff, HonoursRetryAfterWithinReason) {
  EXPECT_EQ(Backoff(1).next(7s), 7s);
  EXPECT_EQ(Backoff(1).next(24h), 5min);
  EXPECT_GE(Backoff(1).next(0s), 800ms);
}

}  // namespace
}  // namespace muster::kube
