#include "engine/engine.h"

#include <gmock/gmock.h>

#include "engine/world.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;
using testing::Pair;
using testing::SizeIs;
using testing::StartsWith;

const TopologyRequest kOneRack{TopologyRequest::Kind::Required, kRack};
constexpr Time kStart{};
constexpr WorkloadId kFirst{1};
constexpr WorkloadId kSecond{2};

class EngineTest : public testing::Test {
 protected:
  void add_nodes(std::initializer_list<const char*> names) {
    engine.set_topology(network());
    for (const char* name : names) engine.set_node(gpu_node(name));
  }

  // The pods of workload N are numbered from 10 N.
  Workload gang(WorkloadId id, int pods, TopologyRequest request = {}) const {
    const int number = static_cast<int>(id);
    return {.name = std::to_string(number),
            .root = pod_set(10 * number, pods, whole_node, std::move(request))};
  }

  void occupy(int pod, const std::string& node) {
    engine.set_assigned_pod(static_cast<PodId>(pod), {node, whole_node});
  }

  engine::Engine engine{Settings{}};
  ProfileRef whole_node = profile_of(gpu_shape(8));
};

TEST_F(EngineTest, ServesByPriorityThenAgeThenName) {
  add_nodes({"b0-r0-n0", "b0-r0-n1", "b0-r0-n2", "b0-r0-n3"});
  const auto add = [&](uint64_t id, const char* name, int priority, Duration created) {
    engine.set_workload(WorkloadId{id}, {name, priority, kStart + created,
                                         pod_set(static_cast<int>(id), 1, whole_node)});
  };
  add(1, "b", 0, 5s);
  add(2, "a", 0, 5s);
  add(3, "z", 0, 1s);
  add(4, "y", 9, 9s);
  std::vector<int> order;
  for (const auto& bind : engine.decide(kStart, INT64_MAX).binds) {
    order.push_back(static_cast<int>(bind.pod));
  }
  EXPECT_THAT(order, ElementsAre(4, 3, 2, 1));
}

TEST_F(EngineTest, AGangThatDoesNotFitHoldsNothingAndStartsWhenRoomIsFreed) {
  add_nodes({"b0-r0-n0", "b0-r0-n1"});
  occupy(99, "b0-r0-n0");
  engine.set_workload(kFirst, gang(kFirst, 2));
  EXPECT_THAT(decide_and_bind(engine), IsEmpty());
  EXPECT_THAT(engine.ledger().slots_on(engine.ledger().find_node("b0-r0-n1")), IsEmpty());

  engine.remove_assigned_pod(PodId{99});
  EXPECT_THAT(decide_and_bind(engine), SizeIs(2));
  EXPECT_EQ(engine.waiting_workloads(), 0);
}

TEST_F(EngineTest, StopsAtItsBudgetAndAsksToBeWokenAtOnce) {
  add_nodes({"b0-r0-n0", "b0-r0-n1"});
  engine.set_workload(kFirst, gang(kFirst, 1));
  engine.set_workload(kSecond, gang(kSecond, 1));
  const engine::Decisions first = engine.decide(kStart, 1);
  EXPECT_THAT(first.binds, SizeIs(1));
  EXPECT_EQ(first.next_deadline, kStart);
  const engine::Decisions second = engine.decide(kStart, 1000);
  EXPECT_THAT(second.binds, SizeIs(1));
  EXPECT_EQ(second.next_deadline, kNever);
}

TEST_F(EngineTest, PlansAgainWhenAnotherSchedulerTakesPlannedRoom) {
  add_nodes({"b0-r0-n0", "b0-r0-n1", "b0-r1-n0", "b0-r1-n1", "b0-r1-n2"});
  engine.set_workload(kFirst, gang(kFirst, 2, kOneRack));
  ASSERT_THAT(engine.decide(kStart, INT64_MAX).binds, SizeIs(2));
  occupy(99, "b0-r0-n1");
  const auto nodes = decide_and_bind(engine);
  EXPECT_THAT(nodes, SizeIs(2));
  EXPECT_THAT(nodes, Each(Pair(testing::_, StartsWith("b0-r1"))));
}

TEST_F(EngineTest, ABindInFlightKeepsItsRoomEvenWhenItsWorkloadIsGone) {
  add_nodes({"b0-r0-n0"});
  engine.set_workload(kFirst, gang(kFirst, 1));
  ASSERT_THAT(decide_and_bind(engine), SizeIs(1));
  engine.remove_workload(kFirst);
  engine.set_workload(kSecond, gang(kSecond, 1));
  EXPECT_THAT(decide_and_bind(engine, kStart + 24h), IsEmpty());

  engine.bind_not_done(PodId{10});
  EXPECT_THAT(decide_and_bind(engine, kStart + 24h), ElementsAre(Key(20)));
}

TEST_F(EngineTest, AHalfBoundGangIsCompletedInItsRackBeforeMoreImportantWork) {
  add_nodes({"b0-r0-n0", "b0-r0-n1", "b0-r1-n0"});
  occupy(10, "b0-r0-n1");
  engine.set_workload(kFirst, gang(kFirst, 2, kOneRack));
  Workload urgent = gang(kSecond, 2);
  urgent.priority = 100;
  engine.set_workload(kSecond, urgent);
  EXPECT_THAT(decide_and_bind(engine), ElementsAre(Pair(11, "b0-r0-n0")));
}

TEST_F(EngineTest, KeepsRoomForAReplacementThatIsStillToCome) {
  add_nodes({"b0-r0-n0", "b0-r0-n1"});
  occupy(10, "b0-r0-n0");
  Workload broken = gang(kFirst, 2, kOneRack);
  broken.root.members[1].pod = PodId::None;
  engine.set_workload(kFirst, broken);
  engine.set_workload(kSecond, gang(kSecond, 1));
  EXPECT_THAT(decide_and_bind(engine), IsEmpty());

  engine.set_workload(kFirst, gang(kFirst, 2, kOneRack));
  EXPECT_THAT(decide_and_bind(engine), ElementsAre(Pair(11, "b0-r0-n1")));
}

TEST_F(EngineTest, AGangThatCannotBeCompletedIsReleasedAtItsTimeout) {
  add_nodes({"b0-r0-n0", "b0-r1-n0"});
  occupy(10, "b0-r0-n0");
  engine.set_workload(kFirst, gang(kFirst, 2, kOneRack));
  EXPECT_EQ(engine.decide(kStart, INT64_MAX).next_deadline, kStart + 5min);
  EXPECT_THAT(engine.decide(kStart + 299s, INT64_MAX).evictions, IsEmpty());
  EXPECT_THAT(engine.decide(kStart + 5min, INT64_MAX).evictions, ElementsAre(kFirst));
  EXPECT_TRUE(engine.eviction(kFirst));

  // It is too late for room now, since its other pods are on their way out.
  engine.set_node(gpu_node("b0-r0-n1"));
  EXPECT_THAT(decide_and_bind(engine, kStart + 6min), IsEmpty());
}

TEST_F(EngineTest, ARefusedBindIsTriedAgainAfterPausesThatGrow) {
  add_nodes({"b0-r0-n0"});
  engine.set_workload(kFirst, gang(kFirst, 1));
  Time now = kStart;
  for (const Duration pause : {1s, 2s, 4s}) {
    ASSERT_THAT(decide_and_bind(engine, now), SizeIs(1));
    engine.bind_refused(PodId{10}, "denied", now);
    const engine::Decisions decisions = engine.decide(now, INT64_MAX);
    EXPECT_THAT(decisions.binds, IsEmpty());
    EXPECT_EQ(decisions.next_deadline, now + pause);
    EXPECT_EQ(engine.explain(kFirst)->blocker->message, "denied");
    now += pause;
  }
}

TEST_F(EngineTest, ANodeThatRejectedAMemberIsTheLastResort) {
  add_nodes({"b0-r0-n0", "b0-r0-n1"});
  for (const WorkloadId id : {kFirst, kSecond}) {
    Workload workload = gang(id, 1);
    workload.avoided_nodes = {"b0-r0-n0"};
    engine.set_workload(id, workload);
  }
  EXPECT_THAT(decide_and_bind(engine), ElementsAre(Pair(10, "b0-r0-n1"), Pair(20, "b0-r0-n0")));
}

TEST_F(EngineTest, RoomNominatedByAnotherSchedulerGoesOnlyToMoreImportantWork) {
  add_nodes({"b0-r0-n0"});
  engine.set_assigned_pod(PodId{99}, {"b0-r0-n0", whole_node, AssignedPod::State::Nominated, 5});
  engine.set_workload(kFirst, gang(kFirst, 1));
  EXPECT_THAT(decide_and_bind(engine), IsEmpty());
  Workload urgent = gang(kSecond, 1);
  urgent.pod_priority = 6;
  engine.set_workload(kSecond, urgent);
  EXPECT_THAT(decide_and_bind(engine), ElementsAre(Key(20)));
}

TEST_F(EngineTest, PodsSeenBeforeTheirNodeOrOverfillingItAreFacts) {
  occupy(98, "b0-r0-n0");
  occupy(99, "b0-r0-n0");
  add_nodes({"b0-r0-n0"});
  engine.set_workload(kFirst, gang(kFirst, 1));
  engine.remove_assigned_pod(PodId{98});
  EXPECT_THAT(decide_and_bind(engine), IsEmpty());
  engine.remove_assigned_pod(PodId{99});
  EXPECT_THAT(decide_and_bind(engine), SizeIs(1));
}

}  // namespace
}  // namespace muster::test
