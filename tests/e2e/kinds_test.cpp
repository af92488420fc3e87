#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "e2e/cluster_test.h"

namespace muster::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

struct Example {
  Kind kind;
  size_t pods = 0;
  std::string end = {};  // the status with which its operator says that it has succeeded
  size_t workloads = 1;
  bool is_suspended = true;
};

const Kind kRayService{"ray.io/v1", "RayService"};

const std::string kSucceeded = "conditions: [{type: Succeeded, status: 'True'}]";

const std::vector<Example> kExamples = {
    {{"jobset.x-k8s.io/v1alpha2", "JobSet"}, 7, "conditions: [{type: Completed, status: 'True'}]"},
    {{"kubeflow.org/v1", "PyTorchJob"}, 4, kSucceeded},
    {{"kubeflow.org/v1", "TFJob"}, 4, kSucceeded},
    {{"kubeflow.org/v1", "XGBoostJob"}, 3, kSucceeded},
    {{"kubeflow.org/v1", "PaddleJob"}, 2, kSucceeded},
    {{"kubeflow.org/v1", "JAXJob"}, 4, kSucceeded},
    {{"kubeflow.org/v2beta1", "MPIJob"}, 3, kSucceeded},
    {{"trainer.kubeflow.org/v1alpha1", "TrainJob"},
     3,
     "conditions: [{type: Complete, status: 'True'}]"},
    {kRayCluster, 4},
    {{"ray.io/v1", "RayJob"}, 4, "jobDeploymentStatus: Complete"},
    {kRayService, 3},
    {{"workload.codeflare.dev/v1beta2", "AppWrapper"}, 3, "phase: Succeeded"},
    {{"sparkoperator.k8s.io/v1beta2", "SparkApplication"},
     5,
     "applicationState: {state: COMPLETED}"},
    {{"flink.apache.org/v1beta1", "FlinkDeployment"}, 3, "", 1, false},
    {{"leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet"}, 4, "", 2, false}};

class Kinds : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    start();
    api().create(example("team"));
  }

  static ObjectMatcher is_suspended() {
    return has_field({"spec"}, HasSubstr(R"("suspend":true)"));
  }

  void stop_queue(const std::string& policy) {
    api().patch(kClusterQueue, "team", "spec: {stopPolicy: " + policy + '}');
    const ObjectMatcher is_active = has_condition("Active", "status", "True");
    ASSERT_TRUE(becomes(kClusterQueue, "team", policy == "None" ? is_active : Not(is_active)));
  }

  // The garbage collector learns of a new kind only after half a minute.
  void remove_all(const Kind& kind, const std::string& name) {
    api().remove(kind, name);
    for (const Kind& child : {kExamples[0].kind, kRayCluster, kJob, kPod}) {
      api().remove_matching(child);
    }
    ASSERT_TRUE(eventually([&] { return api().list(kWorkload); }, IsEmpty()));
  }

  void run_to_its_end(const Example& one, const std::string& name) {
    ASSERT_TRUE(becomes(one.kind, name, Not(is_suspended())));
    operate(api(), api().get(one.kind, name), name);
    ASSERT_TRUE(binds(name, one.pods));
    EXPECT_THAT(api().list(kWorkload), SizeIs(one.workloads));
    if (one.end.empty()) return;
    api().patch_status(one.kind, name, "status: {" + one.end + '}');
    EXPECT_TRUE(gets_condition(name, "Finished", "Succeeded"));
  }
};

TEST_F(Kinds, EachFrameworkIsHeldPlacedCountedOnceAndFinishedThoughItsCrdCameLate) {
  start_with_webhook();
  std::vector<Kind> kinds = {{"trainer.kubeflow.org/v1alpha1", "ClusterTrainingRuntime"}};
  for (const Example& one : kExamples) kinds.push_back(one.kind);
  add_crds(kinds);
  for (const Example& one : kExamples) {
    const std::string name = absl::AsciiStrToLower(one.kind.name);
    SCOPED_TRACE(name);
    stop_queue("Hold");
    api().create(example("kinds/" + name));
    EXPECT_EQ(is_suspended().Matches(api().get(one.kind, name)), one.is_suspended);
    stop_queue("None");
    ASSERT_NO_FATAL_FAILURE(run_to_its_end(one, name));
    ASSERT_NO_FATAL_FAILURE(remove_all(one.kind, name));
  }
  EXPECT_EQ(sandbox().kubelets().rejections(), 0);
}

TEST_F(Kinds, AFrameworkThatIsPreemptedIsSuspendedAndComesBack) {
  const Kind kind = kExamples[1].kind;
  add_crds({kind});
  start_with_webhook();
  api().create(example("kinds/pytorchjob"));
  ASSERT_TRUE(becomes(kind, "pytorchjob", Not(is_suspended())));
  operate(api(), api().get(kind, "pytorchjob"), "torch");
  ASSERT_TRUE(binds("torch", 4));

  api().create(
      "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: top}, value: 9}\n" +
      indexed_job(
          {.name = "urgent", .pods = 14, .spec = "priorityClassName: top", .queue = "team"}));
  ASSERT_TRUE(becomes(kind, "pytorchjob", is_suspended()));
  EXPECT_THAT(nodes_of("urgent"), IsEmpty());
  for (const Object& pod : live_pods("torch")) {
    EXPECT_TRUE(dialects::has_condition(pod["status"], "DisruptionTarget"));
  }
  api().remove_matching(kPod, "app=torch");
  ASSERT_TRUE(binds("urgent", 14));
  api().remove(kJob, "urgent");
  EXPECT_TRUE(becomes(kind, "pytorchjob", Not(is_suspended())));
}

TEST_F(Kinds, TheTrainingOperatorsMpiJobRunsToo) {
  const Example mpi_job{{"kubeflow.org/v1", "MPIJob"}, 3, kSucceeded};
  add_crds({mpi_job.kind});
  start_with_webhook();
  api().create(absl::StrReplaceAll(example("kinds/mpijob"), {{"v2beta1", "v1"}}));
  run_to_its_end(mpi_job, "mpijob");
}

TEST_F(Kinds, ARayServiceIsSuspendedByBothFieldsAndUpgradedBesideItself) {
  add_crds({kRayService, kRayCluster});
  start_with_webhook();
  stop_queue("Hold");
  api().create(absl::StrReplaceAll(example("kinds/rayservice"), {{"gpu: 8", "gpu: 4"}}));
  EXPECT_THAT(api().get(kRayService, "rayservice"),
              AllOf(has_field({"spec", "suspend"}, "true"),
                    has_field({"spec", "rayClusterConfig", "suspend"}, "true")));
  stop_queue("None");
  ASSERT_TRUE(becomes(kRayService, "rayservice", Not(is_suspended())));
  operate(api(), api().get(kRayService, "rayservice"), "old");
  ASSERT_TRUE(binds("old", 3));

  api().patch(kRayService, "rayservice", R"(
spec:
  rayClusterConfig:
    workerGroupSpecs:
    - groupName: gpu
      replicas: 2
      template:
        spec:
          schedulerName: muster
          containers: [{name: ray, image: none, resources: {limits: {nvidia.com/gpu: 8}}}])");
  operate(api(), api().get(kRayService, "rayservice"), "new");
  ASSERT_TRUE(binds("new", 3));
  EXPECT_TRUE(comes_to_use_gpus("team", "24"));
  api().remove_matching(kPod, "app=old");
  EXPECT_TRUE(comes_to_use_gpus("team", "16"));
  EXPECT_THAT(live_pods("new"), SizeIs(3));
  EXPECT_THAT(api().get(kRayService, "rayservice"), Not(is_suspended()));
}

TEST_F(Kinds, AClusterThatWasMadeSuspendedIsResumedWithItsRayService) {
  add_crds({kRayService, kRayCluster});
  api().create(
      absl::StrReplaceAll(example("kinds/rayservice"),
                          {{"rayClusterConfig:", "rayClusterConfig:\n    suspend: true"}}));
  operate(api(), api().get(kRayService, "rayservice"), "service");
  start_with_webhook();
  EXPECT_TRUE(becomes(kRayCluster, "rayservice-g1", Not(is_suspended())));
}

TEST_F(Kinds, TheJobThatCleansUpAfterARayClusterIsBoundWithoutQuota) {
  add_crds({kRayCluster});
  start_with_webhook();
  stop_queue("Hold");
  api().create(example("kinds/raycluster"));
  api().patch(kRayCluster, "raycluster", "metadata: {finalizers: [example.com/cleanup]}");
  api().remove(kRayCluster, "raycluster");
  api().create(fmt::format(R"(
apiVersion: batch/v1
kind: Job
metadata:
  name: cleanup
  ownerReferences: [{{apiVersion: ray.io/v1, kind: RayCluster, name: raycluster, uid: {}, controller: true}}]
spec:
  template:
    metadata: {{labels: {{app: cleanup, ray.io/node-type: redis-cleanup}}}}
    spec: {{schedulerName: muster, restartPolicy: Never, containers: [{{name: main, image: none}}]}})",
                           api().get(kRayCluster, "raycluster")["metadata"]["uid"].text()));
  EXPECT_TRUE(binds("cleanup", 1));
  api().patch(kRayCluster, "raycluster", "metadata: {finalizers: []}");
}

TEST_F(Kinds, TheStatefulSetOfALeadersWorkersHasNoWorkload) {
  const Kind kind = kExamples.back().kind;
  add_crds({kind});
  start_with_webhook();
  api().create(example("kinds/leaderworkerset"));
  operate(api(), api().get(kind, "leaderworkerset"), "serve");
  ASSERT_TRUE(binds("serve", 4));
  api().create(fmt::format(R"(
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: workers
  labels: {{kueue.x-k8s.io/queue-name: team}}
  ownerReferences: [{{apiVersion: v1, kind: Pod, name: leaderworkerset-0-0, uid: {}, controller: true}}]
spec:
  selector: {{matchLabels: &own {{leaderworkerset.sigs.k8s.io/name: leaderworkerset}}}}
  template:
    metadata: {{labels: *own}}
    spec: {{containers: [{{name: main, image: none}}]}})",
                           api().get(kPod, "leaderworkerset-0-0")["metadata"]["uid"].text()));
  // Later work proves the point: a Workload for this one would have been written first.
  api().create(indexed_job({.name = "later", .pods = 1, .queue = "team"}));
  ASSERT_TRUE(binds("later", 1));
  for (const Object& workload : api().list(kWorkload))
    EXPECT_THAT(workload.name(), Not(HasSubstr("statefulset")));
}

TEST_F(Kinds, KubernetesOwnKindsRunAndScaleUnderTheirRealControllers) {
  const Kind deployment{"apps/v1", "Deployment"};
  const Kind stateful_set{"apps/v1", "StatefulSet"};
  start_with_webhook();
  api().create(example("kinds/cronjob"));
  api().patch({"batch/v1", "CronJob"}, "cronjob", R"(
spec:
  schedule: "* * * * *"
  concurrencyPolicy: Forbid
  jobTemplate: {spec: {template: {metadata: {labels: {app: cronjob}}}}})");
  api().create(example("kinds/deployment"));
  api().create(example("kinds/statefulset"));
  ASSERT_TRUE(binds("deployment", 3));
  ASSERT_TRUE(binds("statefulset", 3));
  api().patch(deployment, "deployment", "spec: {replicas: 5}");
  api().patch(stateful_set, "statefulset", "spec: {replicas: 4}");
  ASSERT_TRUE(binds("deployment", 5));
  ASSERT_TRUE(binds("statefulset", 4));
  ASSERT_TRUE(binds("cronjob", 2));
  EXPECT_TRUE(comes_to_use_gpus("team", "34"));

  api().patch(deployment, "deployment", "spec: {replicas: 1}");
  api().patch(stateful_set, "statefulset", "spec: {replicas: 1}");
  EXPECT_TRUE(comes_to_use_gpus("team", "20"));
  expect_no_node_overfilled();
}

TEST_F(Kinds, ACoschedulingGroupAndItsElasticQuotaGetTheirStatus) {
  const Kind group{"scheduling.x-k8s.io/v1alpha1", "PodGroup"};
  const Kind quota{"scheduling.x-k8s.io/v1alpha1", "ElasticQuota"};
  api().create(example("kinds/coscheduling"));
  sandbox().start_scheduler({"--leader-elect=false"});
  EXPECT_TRUE(becomes(group, "coscheduling", has_field({"status", "phase"}, "Running")));
  EXPECT_TRUE(becomes(quota, "default", has_field({"status", "used", "nvidia.com/gpu"}, "16")));
}

}  // namespace
}  // namespace muster::test
