#include "dialects/kueue/recorded_eviction.h"

#include <string>

#include <gtest/gtest.h>

namespace muster::test {
namespace {

dialects::KueueWorkload evicted_workload(const std::string& reason, const std::string& message) {
  dialects::KueueWorkload workload;
  workload.status.conditions.set({"Evicted", true, reason, message});
  return workload;
}

// The text is spelled out, since clusters have it stored.
TEST(StoredEviction, ASuspensionByTheUserIsToldFromOtherDeactivations) {
  dialects::KueueWorkload workload =
      evicted_workload("Deactivated", "was suspended on the manager");
  EXPECT_TRUE(dialects::was_suspended_by_user(workload));
  EXPECT_FALSE(dialects::was_suspended_by_user(evicted_workload("Deactivated", "was deactivated")));

  workload.status.conditions.set({"Evicted", false, "QuotaReserved", "has quota again"});
  EXPECT_FALSE(dialects::recorded_eviction(workload));
}

TEST(StoredEviction, EveryKindOfPreemptionNamesItsPreemptor) {
  for (const char* message : {"was preempted by team/train.v2, which has a higher priority",
                              "was backfill, and gave way to the reservation of team/train.v2",
                              "was moved, to clear room for team/train.v2"})
    EXPECT_EQ(dialects::recorded_preemptor(evicted_workload("Preempted", message)),
              "team/train.v2");
}

TEST(StoredEviction, ALabelOrAPolicyIsNoPreemptor) {
  EXPECT_EQ(dialects::recorded_preemptor(evicted_workload(
                "NodeFailures", "was released whole, as it waits for example.com/out-of-service")),
            "");
  dialects::KueueWorkload moved = evicted_workload("Preempted", "was moved, as n1 breaks ops/hot");
  moved.status.conditions.set({"Preempted", true, "NodeFailures"});
  EXPECT_EQ(dialects::recorded_preemptor(moved), "");
}

}  // namespace
}  // namespace muster::test
