#include <utility>

#include <gmock/gmock.h>

#include "scheduler/controllers/harness.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using dialects::Evict;
using dialects::SetSuspended;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;
using testing::SizeIs;

class Evictor : public ControlTest {
 protected:
  // Leaves a gang of two on one node, a moment before its timeout.
  void break_gang(const std::string& manifests) {
    create(rack("b0-r0", 2) + manifests);
    settle<Evict>();
    cluster.perform({.object = dialects::NodeObject{{.name = "b0-r0-n0"}}, .deletes = true});
    cluster.erase_pod("default/train-0");
    settle<Evict>();
    pass(5min - 1ms);
  }

  // One of a gang of two succeeds, loses its owner and its group's label, and the timeout passes.
  void orphan_a_member(const std::string& manifests) {
    create(rack("b0-r0", 2) + manifests);
    ASSERT_THAT(settle<dialects::Bind>(), SizeIs(2));
    dialects::Pod pod = *cluster.pod("default/train-0");
    pod.phase = dialects::Phase::Succeeded;
    scheduler.set(pod);
    settle<Evict>();
    const auto owner = std::exchange(pod.owner, {});
    const auto link = std::exchange(pod.spec.common.edit().link, {});
    scheduler.set(pod);
    EXPECT_THAT(settle<Evict>(), IsEmpty());
    const dialects::Pod& kept = scheduler.cache().pod("default/train-0")->pod;
    EXPECT_EQ(kept.owner, owner);
    EXPECT_EQ(kept.spec.common->link, link);
    pass(10min);
  }
};

TEST_F(Evictor, SuspendsAJobAndResumesItWhenItsPodsAreGone) {
  break_gang(indexed_job({.name = "train", .pods = 2}));
  EXPECT_THAT(settle<SetSuspended>(), IsEmpty());
  pass(1ms);
  EXPECT_THAT(settle<SetSuspended>(), ElementsAre(Field(&SetSuspended::released, true),
                                                  Field(&SetSuspended::released, false)));
  EXPECT_TRUE(cluster.pod("default/train-1")->metadata.deleting);
}

TEST_F(Evictor, DeletesBarePodsAndTriesAgainWhenThatFails) {
  break_gang(pod_group({.name = "train", .pods = 2}));
  pass(1ms);
  const loop::PendingWrite eviction = turn().at(0);
  EXPECT_EQ(std::get<Evict>(eviction.write.action).object.name, "train-1");
  answer(eviction, controllers::Outcome::Kind::Unknown);
  EXPECT_THAT(settle<Evict>(), IsEmpty());
  pass(2s);
  EXPECT_THAT(settle<Evict>(), SizeIs(1));
}

TEST_F(Evictor, LeavesAJobAloneWhoseSucceededPodIsOrphaned) {
  orphan_a_member(indexed_job({.name = "train", .pods = 2}));
  EXPECT_THAT(settle<SetSuspended>(), IsEmpty());
}

TEST_F(Evictor, LeavesAGroupAloneWhoseSucceededPodLosesItsLabel) {
  orphan_a_member(R"(---
- {apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: train},
   spec: {minMember: 2}}
- &pod
  kind: Pod
  metadata: {name: train-0, labels: &labels {scheduling.x-k8s.io/pod-group: train}}
  spec: {schedulerName: muster, containers: [{}]}
- {<<: *pod, metadata: {name: train-1, labels: *labels}}
)");
  EXPECT_THAT(settle<Evict>(), IsEmpty());
  EXPECT_EQ(scheduler.cache().pod("default/train-0")->root_owner,
            scheduler.cache().pod("default/train-1")->root_owner);
}

TEST_F(Evictor, ResumesOnlyWhatMusterSuspendedEvenInAnEarlierLife) {
  const auto suspended = [](const std::string& name, const std::string& annotations) {
    return "---\n{kind: Job, metadata: {name: " + name + ", annotations: {" + annotations +
           "}}, spec: {suspend: true, template: {spec: {schedulerName: muster, containers: "
           "[{}]}}}}\n";
  };
  create(suspended("ours", "muster.dev/released: earlier") + suspended("theirs", ""));
  settle<SetSuspended>();
  EXPECT_FALSE(cluster.job("default/ours")->suspended);
  EXPECT_TRUE(cluster.job("default/theirs")->suspended);
}

}  // namespace
}  // namespace muster::test
