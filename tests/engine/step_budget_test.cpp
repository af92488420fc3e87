#include "engine/step_budget.h"

#include <gtest/gtest.h>

namespace muster::engine {
namespace {

using namespace std::chrono_literals;

constexpr Time kNow{24h};

TEST(StepBudget, AllowsABurstAndThenASteadyRate) {
  const Ledger ledger;
  StepBudget budget(ledger);
  budget.spend(1'000'000, kNow);
  EXPECT_EQ(budget.next_available(kNow), kNow);
  budget.spend(1'000, kNow);
  EXPECT_EQ(budget.next_available(kNow), kNow + 10s);
  EXPECT_TRUE(budget.has(500, kNow + 15s));
  EXPECT_FALSE(budget.has(501, kNow + 15s));
}

TEST(StepBudget, OneHugeSearchHoldsOthersUpForFiveMinutesAtMost) {
  const Ledger ledger;
  StepBudget budget(ledger);
  budget.spend(1'000'000'000, kNow);
  EXPECT_EQ(budget.next_available(kNow), kNow + 5min);
}

}  // namespace
}  // namespace muster::engine
