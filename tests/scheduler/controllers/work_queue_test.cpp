#include "scheduler/controllers/work_queue.h"

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "scheduler/controllers/expectations.h"
#include "scheduler/controllers/sync_timer.h"

namespace muster::controllers {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr Time kT0{1h};
constexpr ExponentialBackoff kTestBackoff{1s, 4s};

class WorkQueueTest : public testing::Test {
 protected:
  std::vector<int> pop_all(Time now) {
    std::vector<int> keys;
    while (const std::optional<int> key = queue.pop(now)) keys.push_back(*key);
    return keys;
  }

  WorkQueue<int> queue;
};

TEST_F(WorkQueueTest, AKeyIsQueuedOnceForItsEarliestTime) {
  queue.add(1, kT0 + 2s);
  queue.add(1, kT0 + 1s);
  queue.add(1, kT0 + 3s);
  EXPECT_EQ(queue.next_deadline(), kT0 + 1s);
  EXPECT_THAT(pop_all(kT0), IsEmpty());
  EXPECT_THAT(pop_all(kT0 + 1h), ElementsAre(1));
  EXPECT_EQ(queue.next_deadline(), kNever);
}

TEST_F(WorkQueueTest, RescheduleCanPutAKeyOff) {
  queue.add(1, kT0);
  queue.reschedule(1, kT0 + 5s);
  EXPECT_EQ(queue.due(1), kT0 + 5s);
  EXPECT_EQ(queue.size(), 1);
  queue.reschedule(1, kNever);
  EXPECT_TRUE(queue.empty());
}

TEST_F(WorkQueueTest, KeysComeByTimeAndThenByKey) {
  queue.add(3, kT0);
  queue.add(2, kT0 + 1s);
  queue.add(1, kT0 + 1s);
  queue.add(5, kT0 + 3s);
  EXPECT_THAT(pop_all(kT0 + 2s), ElementsAre(3, 1, 2));
}

TEST_F(WorkQueueTest, AKeyIsHeldBackUntilItsLastWriteHasFinished) {
  queue.start_write(1);
  queue.start_write(1);
  queue.add(1, kT0);
  queue.add(2, kT0);
  EXPECT_THAT(pop_all(kT0), ElementsAre(2));
  queue.finish_write(1, kT0);
  EXPECT_TRUE(queue.is_writing(1));
  EXPECT_EQ(queue.next_deadline(), kNever);
  queue.finish_write(1, kT0 + 1s);
  EXPECT_FALSE(queue.is_writing(1));
  EXPECT_THAT(pop_all(kT0 + 1s), ElementsAre(1));
}

TEST_F(WorkQueueTest, AnAddDoesNotCutAPauseShort) {
  queue.pause(1, kT0 + 5s);
  queue.add(1, kT0);
  EXPECT_THAT(pop_all(kT0 + 4s), IsEmpty());
  EXPECT_EQ(queue.next_deadline(), kT0 + 5s);
  EXPECT_THAT(pop_all(kT0 + 5s), ElementsAre(1));
}

TEST_F(WorkQueueTest, TheBackoffOfEachKeyDoublesUntilItIsReset) {
  Time now = kT0;
  for (const Duration delay : {1s, 2s, 4s, 4s}) {
    queue.back_off(1, kTestBackoff, now);
    now += delay;
    EXPECT_EQ(queue.due(1), now);
    EXPECT_THAT(pop_all(now), ElementsAre(1));
  }
  EXPECT_EQ(queue.next_backoff(2, kTestBackoff, now), 1s);
  queue.reset_backoff(1, now);
  EXPECT_EQ(queue.next_backoff(1, kTestBackoff, now), 1s);
}

TEST_F(WorkQueueTest, TheOutcomesOfOneSyncCountAsOneFailure) {
  queue.back_off(1, kTestBackoff, kT0);
  queue.back_off(1, kTestBackoff, kT0);
  queue.reset_backoff(1, kT0);
  EXPECT_EQ(queue.due(1), kT0 + 1s);
  EXPECT_EQ(queue.next_backoff(1, kTestBackoff, kT0 + 1s), 2s);
}

TEST_F(WorkQueueTest, ARemovedKeyStartsAfresh) {
  queue.start_write(1);
  queue.back_off(1, kTestBackoff, kT0);
  queue.remove(1);
  EXPECT_TRUE(queue.empty());
  queue.add(1, kT0);
  EXPECT_THAT(pop_all(kT0), ElementsAre(1));
  EXPECT_EQ(queue.next_backoff(1, kTestBackoff, kT0 + 1h), 1s);
}

TEST(Expectations, AWriteIsNotRepeatedUntilItTimesOut) {
  Expectations<std::string> expectations(10s);
  EXPECT_TRUE(expectations.try_expect("a", kT0));
  EXPECT_FALSE(expectations.try_expect("a", kT0 + 9s));
  EXPECT_EQ(expectations.deadline("a"), kT0 + 10s);
  EXPECT_TRUE(expectations.try_expect("b", kT0 + 9s));
  EXPECT_TRUE(expectations.try_expect("a", kT0 + 10s));
}

TEST(Expectations, AnotherVersionOfTheObjectOrAnEraseEndsTheWait) {
  Expectations<int> expectations;
  expectations.expect(1, kT0, "7");
  EXPECT_TRUE(expectations.is_pending(1, kT0 + 100h, "7"));
  EXPECT_FALSE(expectations.is_pending(1, kT0, "8"));
  expectations.erase(1);
  EXPECT_FALSE(expectations.is_pending(1, kT0, "7"));
}

TEST(Expectations, OnlyARecordedWriteCanBeGivenAnotherDeadline) {
  Expectations<int> expectations(30s);
  expectations.expect(1, kT0);
  expectations.expect(2, kT0);
  expectations.set_deadline(1, kT0 + 2s);
  expectations.set_deadline(3, kT0 + 1h);
  EXPECT_FALSE(expectations.is_pending(1, kT0 + 2s));
  EXPECT_TRUE(expectations.contains(1));
  expectations.erase_expired(kT0 + 2s);
  EXPECT_FALSE(expectations.contains(1));
  EXPECT_TRUE(expectations.contains(2));
  EXPECT_FALSE(expectations.contains(3));
}

TEST(SyncTimer, RequestsAreMergedAndKeepTheMinimumInterval) {
  SyncTimer timer(10s);
  EXPECT_FALSE(timer.take_due(kT0));
  timer.request(kT0);
  timer.request(kT0);
  EXPECT_TRUE(timer.take_due(kT0));
  EXPECT_FALSE(timer.take_due(kT0));
  timer.request(kT0 + 1s);
  EXPECT_EQ(timer.next_deadline(), kT0 + 10s);
}

TEST(SyncTimer, ARequestForATimeIgnoresTheMinimumInterval) {
  SyncTimer timer(10s, kT0);
  ASSERT_TRUE(timer.take_due(kT0));
  timer.request_at(kT0 + 2s);
  timer.request_at(kT0 + 3s);
  EXPECT_EQ(timer.next_deadline(), kT0 + 2s);
}

}  // namespace
}  // namespace muster::controllers
