// How a leader handles a failure that began before it took over, and writes that were interrupted.
#include <gmock/gmock.h>

#include "scheduler/controllers/harness.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using testing::IsEmpty;
using testing::SizeIs;

// The scheduler has seen nothing yet of a gang that runs on the first two nodes.
class Recovery : public ControlTest {
 protected:
  void run_gang(int nodes) {
    create(rack("b0-r0", nodes) + indexed_job({.name = "train", .pods = 2}));
    for (const std::string index : {"0", "1"})
      cluster.perform({dialects::Bind{pod("train-" + index).metadata, "b0-r0-n" + index}});
    pass(1h);
  }

  const dialects::Pod& pod(const std::string& name) { return *cluster.pod("default/" + name); }

  dialects::NodeObject node(const std::string& name) { return *cluster.node(name); }
};

TEST_F(Recovery, ANodeHasBeenNotReadySinceItsConditionSaysSo) {
  run_gang(3);
  dialects::NodeObject dead = node("b0-r0-n1");
  dead.node.taints.push_back({std::string(kUnreachableTaint)});
  dead.conditions.not_ready_since = cluster.now() - 20s;
  cluster.update(dead);
  EXPECT_THAT(settle<dialects::Evict>(), IsEmpty());
  pass(10s);
  EXPECT_THAT(settle<dialects::Evict>(), SizeIs(1));
  EXPECT_EQ(node_of("train-1-1"), "b0-r0-n2");
}

TEST_F(Recovery, AGangHasBeenBrokenSinceItsReplacementWasMade) {
  run_gang(2);
  cluster.perform({.object = node("b0-r0-n1"), .deletes = true});
  cluster.remove_job_finalizer("default/train-1");
  cluster.erase_pod("default/train-1");
  jobs.run();
  pass(4min);
  EXPECT_THAT(settle<dialects::Evict>(), IsEmpty());
  pass(59s);
  EXPECT_THAT(settle<dialects::Evict>(), IsEmpty());
  pass(1s);
  EXPECT_THAT(settle<dialects::Evict>(), SizeIs(1));
}

TEST_F(Recovery, AGangWhoseTimeRanOutUnseenIsStillMendedIfItCanBe) {
  run_gang(2);
  cluster.remove_job_finalizer("default/train-1");
  cluster.erase_pod("default/train-1");
  jobs.run();
  pass(1h);
  EXPECT_THAT(settle<dialects::Evict>(), IsEmpty());
  EXPECT_EQ(node_of("train-1"), "b0-r0-n1");
}

TEST_F(Recovery, AnEvictionThatTookTheFinalizerIsFinished) {
  run_gang(3);
  cluster.perform({dialects::Evict{.object = pod("train-1").metadata,
                                   .reason = std::string(dialects::kMovedReason),
                                   .deletes = false,
                                   .removes_job_finalizer = true}});
  settle<dialects::DeletePod>();
  pass(5s);
  settle<dialects::DeletePod>();
  EXPECT_TRUE(pod("train-1").metadata.deleting);
}

TEST_F(Recovery, APodMovesOffADeviceThatItsKubeletCallsUnhealthy) {
  run_gang(3);
  dialects::Pod sick = pod("train-1");
  sick.has_unhealthy_device = true;
  cluster.update(sick);
  EXPECT_THAT(settle<dialects::Evict>(), SizeIs(1));
  EXPECT_EQ(node_of("train-1-1"), "b0-r0-n2");
}

TEST_F(Recovery, MembersThatARebootHasKilledAreNotWaitedFor) {
  create(rack("b0-r0", 1) + indexed_job({.name = "train", .pods = 2, .gpus = 4}));
  settle<dialects::Bind>();
  pass(1h);
  dialects::Pod lost = pod("train-0");
  lost.phase = dialects::Phase::Failed;
  lost.was_lost_in_reboot = lost.disrupted = true;
  lost.stopped = cluster.now();
  cluster.update(lost);
  EXPECT_THAT(settle<dialects::Evict>(), SizeIs(1));
  EXPECT_FALSE(pod("train-1").tracked);
}

TEST_F(Recovery, PodsThatHadRunAndAreRejectedAfterARebootSetNoNodeAside) {
  create(rack("b0-r0", 2) + lone_pods({.name = "small", .pods = 3, .gpus = 1}));
  settle<dialects::Bind>();
  for (const std::string index : {"0", "1", "2"}) {
    dialects::Pod rejected = pod("small-" + index);
    ASSERT_EQ(rejected.spec.node, "b0-r0-n0");
    rejected.started = cluster.now() - 1h;
    rejected.phase = dialects::Phase::Failed;
    rejected.rejected = rejected.rejected_for_device = true;
    cluster.update(rejected);
  }
  EXPECT_THAT(settle<dialects::SetNodeAside>(), IsEmpty());
}

TEST_F(Recovery, ANodeThatBecameReadyLongAfterItWasMadeWasRepaired) {
  create(rack("b0-r0", 3));
  pass(2h);
  for (const auto& [name, age] : {std::pair("b0-r0-n1", 119min), std::pair("b0-r0-n2", 10min)}) {
    dialects::NodeObject ready = node(name);
    ready.conditions.ready_since = cluster.now() - age;
    cluster.update(ready);
  }
  unseen.erase(unseen.begin() + 1, unseen.begin() + 3);
  create(lone_pods({.name = "small"}));
  settle<dialects::Bind>();
  EXPECT_EQ(node_of("small-0"), "b0-r0-n2");
}

TEST_F(Recovery, AJobThatIsDisruptedWhereverItStartsComesToPayForIt) {
  create(rack("b0-r0", 1) + indexed_job({.name = "train"}));
  int free = -1;
  for (size_t excused = 1; excused > 0 && free < 100; ++free) {
    settle<dialects::Bind>();
    cluster.disrupt_pod("default/train-0");
    cluster.erase_pod("default/train-0");
    excused = settle<dialects::RemoveJobFinalizer>().size();
  }
  EXPECT_EQ(free, 20);
}

}  // namespace
}  // namespace muster::test
