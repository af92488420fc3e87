// What still holds on a cluster so busy that its queues back off.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "engine/queue_world.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;

// Four nodes. The queue `owner` has all the quota, and the others borrow.
class BusyQueues : public testing::Test, public QueueWorld {
 protected:
  BusyQueues() : QueueWorld(settings()) {
    QueueForest forest{.queues = {queue_with("all", 32), queue_with("owner", 32, "all")},
                       .flavors = {kGpuFlavor}};
    for (const char* name : {"a", "b", "c"}) forest.queues.push_back(queue_with(name, 0, "all"));
    engine.set_queues(std::move(forest));
    for (int node = 0; node < 4; ++node) engine.set_node(gpu_node(fmt::format("b0-r0-n{}", node)));
    spend_retry_budget();
  }

  static Settings settings() {
    Settings settings{.fair_sharing = true};
    settings.reservations.after.reset();
    return settings;
  }

  WorkloadId add(const std::string& queue, int nodes, bool is_evictable = true) {
    now += 1ms;
    const WorkloadId id = submit(queue, nodes, whole_node_);
    gangs.at(id).spec.evictable = is_evictable;
    engine.set_workload(id, gangs.at(id).spec);
    run_until_idle();
    return id;
  }

  // Gives the queues that wait an event to back off from, and says when the first backoff ends.
  Time back_off() {
    engine.set_resource_quota("other/quota", {{"pods", 1}});
    engine.set_resource_quota("other/quota", {});
    return engine.decide(now, INT64_MAX).next_deadline;
  }

 private:
  const ProfileRef whole_node_ = profile_of(gpu_shape(8));
};

TEST_F(BusyQueues, FreedNodesGoAtOnceToTheQueueWithTheLowestShare) {
  const WorkloadId ends = add("owner", 1);
  add("a", 2, false);
  add("b", 1, false);
  const WorkloadId of_a = add("a", 1);
  const WorkloadId of_b = add("b", 1);
  const WorkloadId of_c = add("c", 1);
  ASSERT_NE(back_off(), kNever);

  finish(ends);
  run_until_idle();
  EXPECT_TRUE(runs(of_c));
  EXPECT_FALSE(runs(of_a) || runs(of_b));
}

TEST_F(BusyQueues, NewWorkReclaimsItsQuotaAtOnce) {
  const WorkloadId borrower = add("a", 4);
  add("a", 1);
  ASSERT_NE(back_off(), kNever);
  add("owner", 1);
  EXPECT_EQ(leaving, std::vector{borrower});
}

TEST_F(BusyQueues, AVictimThatAppearsLaterIsFoundWhenTheBackoffEnds) {
  const WorkloadId borrower = add("a", 4, false);
  add("owner", 1);
  const Time end = back_off();
  EXPECT_LE(end, now + 1min);

  gangs.at(borrower).spec.evictable = true;
  engine.set_workload(borrower, gangs.at(borrower).spec);
  run_until_idle();
  ASSERT_TRUE(leaving.empty());
  now = end;
  run_until_idle();
  EXPECT_EQ(leaving, std::vector{borrower});
}

TEST_F(BusyQueues, TheEngineComesToRestWhenNothingHappens) {
  add("a", 4, false);
  for (const char* queue : {"b", "c", "owner"}) add(queue, 1);
  Time next = back_off();
  for (int cycles = 0; cycles < 20 && next != kNever; ++cycles)
    next = engine.decide(now = next, INT64_MAX).next_deadline;
  EXPECT_EQ(next, kNever);
}

TEST_F(BusyQueues, TheEndOfOneBackoffStartsNoOther) {
  add("a", 4, false);
  add("b", 1);
  const Time end = back_off();
  ASSERT_NE(end, kNever);
  add("c", 1);
  EXPECT_GT(engine.decide(now = end, INT64_MAX).next_deadline, end + 1min);
}

TEST(BusyQueuesWithAReservation, WorkThatEndsInTimeIsBackfilledByTheEndOfItsBackoff) {
  QueueWorld world;
  QueueForest forest{.queues = {queue_with("all", 16)}, .flavors = {kGpuFlavor}};
  for (const char* name : {"a", "b", "c"}) forest.queues.push_back(queue_with(name, 100, "all"));
  world.engine.set_queues(std::move(forest));
  for (const char* name : {"b0-r0-n0", "b0-r0-n1"}) world.engine.set_node(gpu_node(name));
  const ProfileRef whole_node = profile_of(gpu_shape(8));
  const auto add = [&](const std::string& queue, int nodes, std::optional<Duration> limit) {
    const WorkloadId id = world.submit(queue, nodes, whole_node, 0, {}, {.limit = limit});
    world.run_until_idle();
    world.now += 1s;
    return id;
  };
  add("a", 1, 10h);
  const WorkloadId ends = add("a", 1, 10h);
  add("a", 2, 1min);
  world.now += 1h;
  const WorkloadId endless = add("b", 1, std::nullopt);
  const WorkloadId brief = add("c", 1, 10min);
  world.spend_retry_budget();

  world.finish(ends);
  world.run_until_idle();
  world.now += 1min;
  world.run_until_idle();
  EXPECT_TRUE(world.runs(brief));
  EXPECT_FALSE(world.runs(endless));
}

}  // namespace
}  // namespace muster::test
