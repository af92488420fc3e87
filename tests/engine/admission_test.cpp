#include <fmt/format.h>
#include <gmock/gmock.h>

#include "engine/queue_world.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

class Admitting : public testing::Test, public QueueWorld {
 protected:
  void set_up(int nodes, std::vector<Queue> queues) {
    for (int index = 0; index < nodes; ++index)
      engine.set_node(gpu_node(fmt::format("b0-r0-n{}", index)));
    engine.set_queues({std::move(queues), {kGpuFlavor}});
  }

  WorkloadId run(const std::string& queue, int pods, int priority = 0) {
    now += 1s;
    const WorkloadId id = submit(queue, pods, whole_node, priority);
    run_until_idle();
    return id;
  }

  ProfileRef whole_node = profile_of(gpu_shape(8));
};

TEST_F(Admitting, TwoQueuesAreNeverGivenTheSameNode) {
  set_up(1, {queue_with("a", 8), queue_with("b", 8)});
  submit("a", 1, whole_node);
  submit("b", 1, whole_node);
  EXPECT_THAT(engine.decide(now, INT64_MAX).admissions, SizeIs(1));
}

TEST_F(Admitting, OneDecisionReachesPastABlockedHeadToAllThatFits) {
  set_up(9, {queue_with("a", 72)});
  submit("a", 10, whole_node, 1);
  for (int count = 0; count < 9; ++count) submit("a", 1, whole_node);
  EXPECT_THAT(engine.decide(now, INT64_MAX).admissions, SizeIs(9));
}

TEST_F(Admitting, NoPodIsBoundBeforeTheAdmissionIsRecorded) {
  set_up(1, {queue_with("a", 8)});
  const WorkloadId id = submit("a", 1, whole_node);
  make_pods(id);
  EXPECT_THAT(engine.decide(now, INT64_MAX).binds, IsEmpty());
  record(id);
  EXPECT_THAT(engine.decide(now, INT64_MAX).binds, SizeIs(1));
}

TEST_F(Admitting, ANodeThatIsLostBeforeThePodsComeCostsNothing) {
  set_up(2, {queue_with("a", 8)});
  const WorkloadId id = submit("a", 1, whole_node);
  engine.decide(now, INT64_MAX);
  record(id);
  engine.remove_node("b0-r0-n0");
  make_pods(id);
  run_until_idle();
  EXPECT_EQ(gangs.at(id).nodes.at(0), "b0-r0-n1");
  EXPECT_EQ(gangs.at(id).evictions, 0);
}

TEST_F(Admitting, AGangWhosePodsNeverComeGivesItsNodesUpAtTheGangTimeout) {
  set_up(1, {queue_with("a", 8)});
  const WorkloadId id = submit("a", 1, whole_node);
  engine.decide(now, INT64_MAX);
  record(id);
  EXPECT_EQ(engine.decide(now, INT64_MAX).next_deadline, now + 5min);
  EXPECT_THAT(engine.decide(now + 5min, INT64_MAX).evictions, ElementsAre(id));
}

TEST_F(Admitting, FreedRoomBelongsToThePreemptorWhileOtherWorkGoesOn) {
  set_up(3, {queue_with("a", 24), queue_with("other", 24)});
  const WorkloadId low = run("a", 2);
  engine.set_node(gpu_node("b0-r0-n2", 4));
  const WorkloadId high = run("a", 2, 1);
  ASSERT_THAT(leaving, ElementsAre(low));
  EXPECT_EQ(engine.admission(high), nullptr) << "its room is not free yet";

  const WorkloadId small = submit("a", 1, profile_of(gpu_shape(4)));
  const WorkloadId rival = run("other", 1, 9);
  EXPECT_TRUE(runs(small));
  let_victims_go();
  run_until_idle();
  EXPECT_TRUE(runs(high));
  EXPECT_FALSE(runs(rival) || runs(low));
}

TEST_F(Admitting, OnlyAnAdmittedWorkloadHasCharges) {
  set_up(1, {queue_with("a", 8)});
  const WorkloadId victim = run("a", 1);
  const WorkloadId preemptor = run("a", 1, 1);
  EXPECT_THAT(engine.charges(victim), SizeIs(1));
  EXPECT_THAT(engine.charges(preemptor), IsEmpty());
  let_victims_go();
  run_until_idle();
  EXPECT_THAT(engine.charges(victim), IsEmpty());
  EXPECT_THAT(engine.charges(preemptor), SizeIs(1));
}

TEST_F(Admitting, AStuckVictimLeadsToANewPlan) {
  set_up(2, {queue_with("a", 24)});
  const WorkloadId older = run("a", 1);
  const WorkloadId newer = run("a", 1);
  const WorkloadId high = run("a", 1, 1);
  ASSERT_THAT(std::exchange(leaving, {}), ElementsAre(newer));
  now += 59s;
  run_until_idle();
  ASSERT_THAT(leaving, IsEmpty());
  now += 1s;
  run_until_idle();
  ASSERT_THAT(leaving, ElementsAre(older));
  let_victims_go();
  run_until_idle();
  EXPECT_TRUE(runs(high));
}

TEST_F(Admitting, ASecondPreemptorTakesWhatTheFirstLeavesOver) {
  set_up(3, {queue_with("a", 99)});
  const WorkloadId wide = run("a", 2);
  run("a", 1, 1);
  run("a", 1, 2);
  run("a", 1, 2);
  EXPECT_THAT(leaving, ElementsAre(wide));
}

TEST_F(Admitting, VictimsAreTheFewestAcceleratorsThatMakeRoom) {
  set_up(7, {queue_with("a", 99)});
  const WorkloadId first = run("a", 2);
  const WorkloadId second = run("a", 2);
  run("a", 3);
  run("a", 4, 1);
  EXPECT_THAT(leaving, testing::UnorderedElementsAre(first, second));
}

TEST_F(Admitting, AQueueThatWasPassedOverForLackOfQuotaStartsWhenItsCohortHasSome) {
  set_up(9, {queue_with("org", 16), queue_with("a", 8, "org"), queue_with("b", 8, "org"),
             queue_with("apart", 8)});
  const WorkloadId owner = run("a", 1);
  run("b", 1);
  const WorkloadId borrower = run("b", 1);
  for (int round = 0; round < 3; ++round) {
    finish(run("apart", 1));
    run_until_idle();
  }
  EXPECT_FALSE(runs(borrower));
  finish(owner);
  run_until_idle();
  EXPECT_TRUE(runs(borrower));
}

TEST_F(Admitting, LoweringAQuotaOrDeletingABusyQueueLosesNothing) {
  set_up(3, {queue_with("a", 24)});
  const WorkloadId busy = run("a", 2);
  set_up(3, {queue_with("a", 8)});
  const WorkloadId next = run("a", 1);
  set_up(3, {});
  run_until_idle();
  set_up(3, {queue_with("a", 16)});
  run_until_idle();
  EXPECT_THAT(leaving, IsEmpty());
  EXPECT_FALSE(runs(next)) << "the use of the queue that came back is counted again";
  finish(busy);
  run_until_idle();
  EXPECT_TRUE(runs(next));
}

}  // namespace
}  // namespace muster::test
