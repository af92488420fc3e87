#include <gmock/gmock.h>

#include "scheduler/controllers/harness.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using controllers::EventRecorder;
using dialects::CreateEvent;
using dialects::SetWaiting;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;
using testing::SizeIs;

using PendingStatus = ControlTest;

TEST_F(PendingStatus, WritesAConditionOnceAWorkloadRestsAndAgainOnlyWhenItChanges) {
  create(rack("b0-r0", 1) + indexed_job({.name = "train", .pods = 3}));
  EXPECT_THAT(settle<SetWaiting>(), IsEmpty());
  pass(1s);
  EXPECT_THAT(settle<SetWaiting>(), SizeIs(3));
  EXPECT_EQ(*cluster.pod("default/train-2")->condition,
            (dialects::WaitCondition{"Unschedulable",
                                     "needs 3 nodes; the cluster has 1; no start estimate, as it "
                                     "would not fit even if all other work ended"}));
  pass(1h);
  EXPECT_THAT(settle<SetWaiting>(), IsEmpty());

  create(rack("b0-r1", 1));
  pass(5s);
  EXPECT_EQ(settle<SetWaiting>().at(0).condition.message,
            "needs 3 nodes; the cluster has 2; no start estimate, as it would not fit even if all "
            "other work ended");
}

TEST_F(PendingStatus, CallsUnschedulableOnlyWhatANewNodeCouldHelp) {
  create(
      pod_group({.name = "group", .pods = 2}) +
      lone_pods({.name = "gated", .spec = "schedulerName: muster, schedulingGates: [{name: g}]"}));
  cluster.erase_pod("default/group-1");
  settle<SetWaiting>();
  pass(1s);
  const std::vector<SetWaiting> written = settle<SetWaiting>();
  ASSERT_THAT(written, SizeIs(1));
  EXPECT_EQ(written[0].condition.reason, "Incomplete");
}

TEST_F(PendingStatus, AGangGetsOneEventForWaitingAndOneForStarting) {
  create(topology() + indexed_job({.name = "train", .pods = 3}));
  settle<CreateEvent>();
  pass(1s);
  EXPECT_THAT(settle<CreateEvent>(), ElementsAre(Field(&CreateEvent::reason, "FailedScheduling")));
  create(rack("b0-r0", 2) + rack("b0-r1", 1));
  EXPECT_THAT(settle<CreateEvent>(),
              ElementsAre(Field(&CreateEvent::note, "has 3 pods on 3 nodes in 2 racks of b0")));
}

TEST_F(PendingStatus, EventsAreSpacedOutAndShedUnderLoad) {
  const int pods = EventRecorder::kMaxPending + 40;
  create(rack("b0-r0", 5) + lone_pods({.name = "p", .pods = pods, .gpus = 0}));
  EXPECT_THAT(settle<CreateEvent>(), IsEmpty());
  pass(10s);
  EXPECT_THAT(settle<CreateEvent>(), SizeIs(EventRecorder::kBurst));
  EXPECT_EQ(scheduler.shed_events(), 40);
  pass(3 * EventRecorder::kInterval);
  EXPECT_THAT(settle<CreateEvent>(), SizeIs(3));
}

TEST(Reports, GiveWayToABurstOfBinds) {
  Harness world;
  world.turn();
  world.create(rack("b0-r0", 30) + lone_pods({.name = "p", .pods = 240, .gpus = 1}) +
               lone_pods({.name = "too-large", .gpus = 9}));
  EXPECT_THAT(world.settle<dialects::SetWaiting>(), testing::IsEmpty());
  world.pass(std::chrono::milliseconds(999));
  EXPECT_EQ(world.scheduler.next_write_time(), world.cluster.now() + std::chrono::milliseconds(1));
  world.pass(std::chrono::seconds(1));
  EXPECT_THAT(world.settle<dialects::SetWaiting>(), testing::SizeIs(1));
}

}  // namespace
}  // namespace muster::test
