#include "scheduler/loop/write_selector.h"

#include <string>
#include <vector>

#include <gtest/gtest.h>

namespace muster::loop {
namespace {

using namespace std::chrono_literals;

// Always has another write, for a pod in its namespace, until `left` runs out.
struct PodDeleter final : controllers::Controller {
  std::optional<controllers::Write> next_write(Time /*now*/) override {
    if (left == 0) return std::nullopt;
    --left;
    dialects::ObjectMeta pod;
    pod.ns = ns;
    return controllers::Write{dialects::DeletePod{pod}};
  }
  void on_outcome(const controllers::Write& /*write*/, const controllers::Outcome& /*outcome*/,
                  Time /*now*/) override {
    ++outcomes;
  }
  Time next_deadline() const override { return left > 0 ? controllers::kAtOnce : kNever; }

  std::string ns = "team";
  int left = 0;
  int outcomes = 0;
};

class WriteSelection : public testing::Test {
 protected:
  const controllers::Controller* next_sender(Time at) {
    const std::optional<PendingWrite> pending = selector.next_write(at);
    return pending ? pending->sender : nullptr;
  }

  const Time now{1h};
  ManagedScope scope;
  PodDeleter urgent;
  PodDeleter status;
  WriteSelector selector{{{&urgent}, {.controller = &status, .is_urgent = false}}, scope};
};

TEST_F(WriteSelection, UrgentWritesGoFirst) {
  urgent.left = status.left = 1;
  EXPECT_EQ(next_sender(now), &urgent);
  EXPECT_EQ(next_sender(now), &status);
  EXPECT_EQ(next_sender(now), nullptr);
  EXPECT_EQ(selector.next_deadline(), kNever);
}

TEST_F(WriteSelection, StatusesWaitForABurstToEnd) {
  ASSERT_EQ(next_sender(now), nullptr);
  urgent.left = 500;
  status.left = 1;
  while (urgent.left > 0) ASSERT_EQ(next_sender(now), &urgent);
  EXPECT_EQ(next_sender(now), nullptr);
  EXPECT_EQ(selector.next_deadline(), now + 1s);
  EXPECT_EQ(next_sender(now + 1s), &status);
}

TEST_F(WriteSelection, ABurstOfEvictionsDoesNotHoldUpTheDryRunsOfFurtherPreemptors) {
  PodDeleter dry_runs;
  WriteSelector three({{&urgent},
                       {.controller = &status, .is_urgent = false},
                       {.controller = &dry_runs, .is_urgent = false, .waits_for_bursts = false}},
                      scope);
  ASSERT_FALSE(three.next_write(now));
  urgent.left = 500;
  status.left = dry_runs.left = 1;
  while (three.next_write(now)) {
  }
  EXPECT_EQ(dry_runs.left, 0);
  EXPECT_EQ(status.left, 1);
}

TEST_F(WriteSelection, OtherWritesArePacedWhileWorkStarts) {
  status.left = urgent.left = 2;
  selector.set_starting_work(true);
  for (const PodDeleter* sender : {&urgent, &urgent, &status}) EXPECT_EQ(next_sender(now), sender);
  EXPECT_EQ(next_sender(now), nullptr);
  EXPECT_EQ(selector.next_deadline(), now + 10ms);
  selector.set_starting_work(false);
  EXPECT_EQ(next_sender(now), &status);
}

TEST_F(WriteSelection, OtherWritesLeaveRoomForUrgentOnes) {
  status.left = 1;
  EXPECT_FALSE(selector.next_write(now, WriteRoom::OnlyUrgent));
  EXPECT_EQ(selector.next_deadline(WriteRoom::OnlyUrgent), kNever);
  urgent.left = 1;
  EXPECT_TRUE(selector.next_write(now, WriteRoom::OnlyUrgent));
}

TEST_F(WriteSelection, AThrottledWritePausesAll) {
  urgent.left = 2;
  selector.on_outcome(*selector.next_write(now),
                      {.kind = controllers::Outcome::Kind::Throttled, .retry_after = 5s}, now);
  EXPECT_EQ(urgent.outcomes, 1);
  EXPECT_EQ(next_sender(now + 4s), nullptr);
  EXPECT_EQ(selector.next_deadline(), now + 5s);
  EXPECT_EQ(next_sender(now + 5s), &urgent);
}

TEST_F(WriteSelection, AWriteOutsideTheScopeIsDroppedAndReportedAsDone) {
  scope.namespaces = {"other"};
  urgent.left = 1;
  EXPECT_EQ(next_sender(now), nullptr);
  EXPECT_EQ(urgent.outcomes, 1);
}

}  // namespace
}  // namespace muster::loop
