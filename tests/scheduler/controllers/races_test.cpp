// Orders of events that the fault tests have shown to be able to break an invariant.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "scheduler/controllers/harness.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;

class Race : public ControlTest {
 protected:
  void add_queue(int nodes, int gpus) {
    create(rack("b0-r0", nodes) + gpu_queue("team", gpus) +
           "---\n{kind: ResourceFlavor, metadata: {name: gpu}}\n");
  }

  static std::string volcano_job(int pods, int gpus = 8) {
    return fmt::format(R"(---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {{name: train, generation: 1}}
spec:
  schedulerName: muster
  queue: team
  tasks:
  - {{name: w, replicas: {}, template: {{spec: {{containers: [{{resources: {{limits: {{nvidia.com/gpu: {}}}}}}}]}}}}}}
)",
                       pods, gpus);
  }
  static std::string volcano_queue(int gpus) {
    return fmt::format(
        "---\n{{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {{name: team}}, "
        "spec: {{capability: {{nvidia.com/gpu: {}}}}}}}\n",
        gpus);
  }
  const dialects::FrameworkJob& train() {
    return *cluster.framework("Job.batch.volcano.sh/default/train");
  }

  // A PyTorchJob of two workers, and below it one of its worker pods.
  static std::string pytorch_job() {
    return R"(---
{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: torch, uid: u},
 spec: {pytorchReplicaSpecs: {Worker: {replicas: 2, template: {spec: {schedulerName: muster, containers: [{}]}}}}}}
)";
  }
  static std::string worker(int index, std::string_view node = "''",
                            std::string_view phase = "Pending") {
    return fmt::format(R"(---
kind: Pod
metadata:
  name: torch-{0}
  labels: {{training.kubeflow.org/replica-type: worker, training.kubeflow.org/replica-index: '{0}'}}
  ownerReferences: [{{apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: torch, uid: u, controller: true}}]
spec: {{schedulerName: muster, nodeName: {1}, containers: [{{}}]}}
status: {{phase: {2}}}
)",
                       index, node, phase);
  }

  // Plays for that long, and returns the actions of one type.
  template <typename Action>
  std::vector<Action> play(Duration time) {
    std::vector<Action> all;
    for (Duration passed{}; passed <= time; passed += 10s, pass(10s))
      std::ranges::copy(settle<Action>(), std::back_inserter(all));
    return all;
  }
};

TEST_F(Race, AGroupWhosePodsAllSucceedIsFinishedAndNotEvicted) {
  add_queue(2, 16);
  create(pod_group({.name = "pair", .pods = 2, .queue = "team"}));
  ASSERT_THAT(settle<dialects::Bind>(), testing::SizeIs(2));
  for (const char* pod : {"default/pair-0", "default/pair-1"})
    cluster.end_pod(pod, dialects::Phase::Succeeded);
  settle<dialects::Bind>();
  EXPECT_TRUE(cluster.workload("default/pair")->finished());
  EXPECT_FALSE(cluster.workload("default/pair")->evicted());
}

TEST_F(Race, LargerPodsDoNotRunOnTheQuotaOfTheGroupThatHadTheirName) {
  add_queue(2, 4);
  create(pod_group({.name = "pair", .pods = 2, .gpus = 2, .queue = "team"}));
  ASSERT_THAT(settle<dialects::Bind>(), testing::SizeIs(2));
  for (const char* pod : {"default/pair-0", "default/pair-1"}) cluster.erase_pod(pod);
  create(pod_group({.name = "pair", .pods = 2, .gpus = 4, .queue = "team"}));
  EXPECT_THAT(play<dialects::Bind>(1min), testing::IsEmpty());
  EXPECT_FALSE(cluster.workload("default/pair")->status.admission);
}

TEST_F(Race, AGroupWhosePodsAreLeavingKeepsItsQuotaUntilItsWorkloadGivesItUp) {
  add_queue(2, 8);
  create(pod_group({.name = "pair", .pods = 2, .gpus = 4, .queue = "team"}));
  ASSERT_THAT(settle<dialects::Bind>(), testing::SizeIs(2));
  create(lone_pods({.name = "next", .queue = "team"}));
  settle<dialects::Bind>();
  for (const char* pod : {"default/pair-0", "default/pair-1"}) cluster.delete_pod(pod);
  show_changes();
  for (const loop::PendingWrite& pending : turn()) {
    const auto* change = std::get_if<dialects::SetWorkloadStatus>(&pending.write.action);
    EXPECT_FALSE(change && change->sets_admission);
    answer(pending, cluster.perform(pending.write).kind);
  }
  EXPECT_THAT(settle<dialects::Bind>(), testing::SizeIs(1));
}

TEST_F(Race, AReplacementDoesNotInheritTolerations) {
  create(rack("b0-r0", 1) + "spec: {taints: [{key: special, effect: NoSchedule}]}\n" +
         pod_group({.name = "pair",
                    .pods = 2,
                    .gpus = 4,
                    .spec = "schedulerName: muster, tolerations: [{operator: Exists}]"}));
  ASSERT_THAT(settle<dialects::Bind>(), testing::SizeIs(2));
  cluster.erase_pod("default/pair-1");
  settle<dialects::Bind>();
  const std::string plain = pod_group({.name = "pair", .pods = 2, .gpus = 4});
  create(plain.substr(plain.rfind("---")));
  EXPECT_THAT(settle<dialects::Bind>(), testing::IsEmpty());
}

TEST_F(Race, AMemberThatIsNotBoundYetDoesNotReplaceOneThatIsLost) {
  create(rack("b0-r0", 1) + pod_group({.name = "pair", .pods = 2, .gpus = 4}));
  show_changes();
  const std::vector<loop::PendingWrite> binds = turn();
  cluster.perform(binds.at(0).write);
  cluster.erase_pod("default/pair-0");
  show_changes();
  turn();
  cluster.perform(binds.at(1).write);
  EXPECT_THAT(play<dialects::Evict>(6min), testing::SizeIs(1));
}

TEST_F(Race, AGangIsNotMendedElsewhereWhileItsOnlyNodeIsMissing) {
  create(rack("b0-r0", 1) + rack("b0-r1", 1) + topology() +
         indexed_job({.name = "train", .pods = 2, .gpus = 4, .annotations = kRequireRack}));
  ASSERT_THAT(settle<dialects::Bind>(), testing::SizeIs(2));
  cluster.perform({.object = *cluster.node(node_of("train-0")), .deletes = true});
  const auto collect = [&](const std::string& pod) {
    cluster.disrupt_pod(pod);
    cluster.erase_pod(pod);
  };
  collect("default/train-1");
  EXPECT_THAT(settle<dialects::Bind>(), testing::IsEmpty());
  collect("default/train-0");
  EXPECT_THAT(settle<dialects::Bind>(), testing::SizeIs(2));
}

TEST_F(Race, PodsThatAskForOneRackDoNotInheritRoomInTwo) {
  add_queue(1, 16);
  create(rack("b0-r1", 1) + topology() + pod_group({.name = "pair", .pods = 2, .queue = "team"}));
  ASSERT_THAT(settle<dialects::Bind>(), testing::SizeIs(2));
  for (const char* pod : {"default/pair-0", "default/pair-1"}) cluster.erase_pod(pod);
  create(pod_group({.name = "pair", .pods = 2, .annotations = kRequireRack, .queue = "team"}));
  EXPECT_THAT(settle<dialects::Bind>(), testing::IsEmpty());
}

TEST_F(Race, AnEvictionOutlastsItsWorkload) {
  add_queue(1, 8);
  create(pod_group({.name = "pair", .pods = 2, .gpus = 4, .queue = "team"}));
  ASSERT_THAT(settle<dialects::Bind>(), testing::SizeIs(2));
  dialects::KueueWorkload record = *cluster.workload("default/pair");
  record.status.conditions.set({"Evicted", true, "Preempted", "was preempted", cluster.now()});
  cluster.update(record);
  show_changes();
  const std::vector<loop::PendingWrite> lost = turn();
  cluster.perform({.object = record, .deletes = true});
  settle<dialects::Evict>();
  for (const loop::PendingWrite& pending : lost)
    answer(pending, controllers::Outcome::Kind::Unknown);
  play<dialects::Evict>(1min);
  EXPECT_FALSE(cluster.pod("default/pair-0")->live());
}

TEST_F(Race, APodThatRunsAgainNeedsQuotaAgain) {
  create(rack("b0-r0", 3) + volcano_queue(16) + volcano_job(2));
  ASSERT_THAT(play<dialects::Bind>(10s), testing::SizeIs(2));
  cluster.end_pod("default/train-w-0", dialects::Phase::Succeeded);
  std::string other = volcano_job(1);
  create(other.replace(other.find("train"), 5, "other"));
  ASSERT_THAT(play<dialects::Bind>(10s), testing::SizeIs(1));
  cluster.erase_pod("default/train-w-0");
  EXPECT_THAT(play<dialects::Bind>(1min), testing::IsEmpty());
}

TEST_F(Race, AJobThatIsMadeAgainDoesNotInheritAnAdmission) {
  create(rack("b0-r0", 2) + volcano_queue(4) + volcano_job(2, 2));
  show_changes();
  for (const loop::PendingWrite& pending : turn())
    answer(pending, controllers::Outcome::Kind::Unknown);
  cluster.perform({.object = train(), .deletes = true});
  create(volcano_job(2, 4));
  EXPECT_THAT(play<dialects::Bind>(1min), testing::IsEmpty());
}

TEST_F(Race, ACreationThatIsSentTwiceDoesNotAbortItsJob) {
  create(rack("b0-r0", 1) + volcano_queue(8) + volcano_job(1));
  for (int round = 0; round < 5; ++round) {
    show_changes();
    for (const loop::PendingWrite& pending : turn()) {
      cluster.perform(pending.write);
      answer(pending, cluster.perform(pending.write).kind);
    }
  }
  ASSERT_NE(cluster.pod("default/train-w-0"), nullptr);
  play<dialects::Bind>(6min);
  cluster.end_pod("default/train-w-0", dialects::Phase::Succeeded);
  play<dialects::Bind>(1min);
  EXPECT_EQ(train().phase, dialects::Phase::Succeeded);
}

TEST_F(Race, AGangThatALeaderLeftHalfMadeIsReleasedIfTheRestHasNoRoom) {
  create(rack("b0-r0", 1) + volcano_queue(16) + volcano_job(2));
  create(fmt::format(R"(---
kind: Pod
metadata:
  name: train-w-0
  labels: {{volcano.sh/task-spec: w, volcano.sh/task-index: '0'}}
  annotations: {{volcano.sh/task-spec: w, volcano.sh/task-index: '0'}}
  ownerReferences: [{{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: train, uid: {}, controller: true}}]
spec: {{schedulerName: muster, nodeName: b0-r0-n0, containers: [{{resources: {{limits: {{nvidia.com/gpu: 8}}}}}}]}}
)",
                     train().metadata.uid));
  EXPECT_THAT(play<dialects::Evict>(6min), testing::SizeIs(1));
}

TEST_F(Race, PodsWaitForAnOwnerWhoseWatchIsBehind) {
  for (const dialects::Kind& kind : dialects::kinds()) scheduler.set_served(kind, true);
  create(rack("b0-r0", 1) + worker(0) + worker(1));
  EXPECT_THAT(play<dialects::Bind>(5min), testing::IsEmpty());
  create(pytorch_job());
  EXPECT_THAT(settle<dialects::Bind>(), testing::SizeIs(2));
}

TEST_F(Race, APodThatHasSucceededCountsForAnOwnerThatIsListedAfterIt) {
  create(rack("b0-r0", 1) + worker(0, "b0-r0-n0", "Running") + worker(1, "b0-r0-n0", "Succeeded"));
  settle<dialects::Evict>();
  create(pytorch_job());
  EXPECT_THAT(play<dialects::Evict>(6min), testing::IsEmpty());
}

}  // namespace
}  // namespace muster::test
