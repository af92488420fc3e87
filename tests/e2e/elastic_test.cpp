#include "e2e/cluster_test.h"

namespace muster::test {
namespace {

using testing::IsSubsetOf;
using testing::SizeIs;

const Kind kDeployment{"apps/v1", "Deployment"};

// The queue has room for this many pods, each of which takes a node.
std::string queue_for(int pods) {
  return gpu_queue("team", 8 * pods, "preemption: {withinClusterQueue: LowerPriority}") +
         "---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: top}, "
         "value: 9}";
}

const std::string kWholeNode =
    "schedulerName: muster, terminationGracePeriodSeconds: 1, "
    "containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]";

class Elastic : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (!IsSkipped() && !HasFailure()) start();
  }

  void resize(int pods) {
    api().patch(kJob, "train", fmt::format("spec: {{parallelism: {0}, completions: {0}}}", pods));
  }

  std::set<std::string> uids_of(const std::string& app) {
    std::set<std::string> uids;
    for (const Object& pod : live_pods(app)) uids.insert(pod["metadata"]["uid"].text());
    return uids;
  }
};

TEST_F(Elastic, AGangGrowsInItsRackGivesWayAndShrinksUnderTheRealJobController) {
  start_with_webhook();
  api().create(queue_for(4));
  api().create(fmt::format(R"(
apiVersion: batch/v1
kind: Job
metadata:
  name: train
  labels: {{kueue.x-k8s.io/queue-name: team}}
  annotations: {{kueue.x-k8s.io/elastic-job: "true"}}
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  template:
    metadata:
      labels: {{app: train}}
      annotations: {{kueue.x-k8s.io/podset-required-topology: example.com/rack}}
    spec: {{restartPolicy: Never, {}}}
)",
                           kWholeNode));
  ASSERT_TRUE(binds("train", 2));
  const std::set<std::string> first = uids_of("train");

  resize(5);
  ASSERT_TRUE(binds("train", 4));
  EXPECT_TRUE(waits_saying("train", "the queue team has 0 left"));
  EXPECT_THAT(racks_of("train"), SizeIs(1));
  EXPECT_THAT(api().list(kWorkload), SizeIs(1));
  EXPECT_TRUE(comes_to_use_gpus("team", "32"));

  api().create(indexed_job({.name = "urgent",
                            .spec = "schedulerName: muster, priorityClassName: top",
                            .queue = "team"}));
  ASSERT_TRUE(binds("urgent", 1));
  ASSERT_TRUE(binds("train", 3));
  EXPECT_THAT(first, IsSubsetOf(uids_of("train")));

  api().remove(kJob, "urgent");
  resize(1);
  ASSERT_TRUE(binds("train", 1));
  EXPECT_TRUE(comes_to_use_gpus("team", "8"));
  EXPECT_THAT(uids_of("train"), IsSubsetOf(first));

  resize(3);
  ASSERT_TRUE(binds("train", 3));
  EXPECT_TRUE(comes_to_use_gpus("team", "24"));
  EXPECT_THAT(racks_of("train"), SizeIs(1));
  EXPECT_EQ(sandbox().kubelets().rejections(), 0);
}

TEST_F(Elastic, ARollingUpdateOnFullQuotaSaysWhatItLacksAndThenGoesOn) {
  start_with_webhook({"--reserve-after=1s"});
  api().create(queue_for(2));
  api().create(fmt::format(R"(
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web, labels: {{kueue.x-k8s.io/queue-name: team}}}}
spec:
  replicas: 2
  selector: {{matchLabels: {{app: web}}}}
  template: {{metadata: {{labels: {{app: web}}}}, spec: {{{}}}}}
)",
                           kWholeNode));
  ASSERT_TRUE(binds("web", 2));
  api().patch(kDeployment, "web", "spec: {template: {metadata: {labels: {version: two}}}}");
  ASSERT_TRUE(waits_saying("web", "a maxUnavailable of at least 1"));
  api().create(indexed_job({.name = "batch", .pods = 1, .queue = "team"}));
  ASSERT_TRUE(workload_becomes("batch", has_condition("QuotaReserved", "status", "False")));

  api().patch(kDeployment, "web",
              "spec: {strategy: {rollingUpdate: {maxUnavailable: 1, maxSurge: 0}}}");
  const auto updated = [&] {
    return std::ranges::count_if(live_pods("web"), [](const Object& pod) {
      return pod["spec"]["nodeName"] && pod["metadata"]["labels"]["version"];
    });
  };
  EXPECT_TRUE(eventually(updated, 2));
  EXPECT_THAT(nodes_of("batch"), SizeIs(0));
}

TEST_F(Elastic, AGrovePodGangStartsWholeUnderTheDefaultSchedulersName) {
  add_crds({{"scheduler.grove.io/v1alpha1", "PodGang"}});
  sandbox().start_scheduler({"--scheduler-names=default-scheduler", "--leader-elect=false"});
  api().create(R"(
apiVersion: scheduler.grove.io/v1alpha1
kind: PodGang
metadata: {name: llm-0}
spec:
  topologyConstraint: {packConstraint: {required: example.com/rack}}
  podgroups: [{name: prefill, minReplicas: 1}, {name: decode, minReplicas: 2}]
)");
  const auto add_pod = [&](const std::string& role, int number) {
    api().create(fmt::format(R"(
apiVersion: v1
kind: Pod
metadata: {{name: {0}-{1}, labels: {{app: llm, grove.io/podgang: llm-0, grove.io/podclique: {0}}}}}
spec: {{containers: [{{name: main, image: none, resources: {{limits: {{nvidia.com/gpu: 8}}}}}}]}}
)",
                             role, number));
  };
  add_pod("prefill", 0);
  add_pod("decode", 0);
  ASSERT_TRUE(waits_saying("llm", "waits for the pods of decode: 1 of 2 exist"));
  add_pod("decode", 1);
  ASSERT_TRUE(binds("llm", 3));
  add_pod("prefill", 1);
  ASSERT_TRUE(binds("llm", 4));
  EXPECT_THAT(racks_of("llm"), SizeIs(1));
}

}  // namespace
}  // namespace muster::test
