// TrainJob and FlinkDeployment, whose pods no template of their own describes.
#include <fmt/format.h>

#include "e2e/cluster_test.h"

namespace muster::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

class BuiltKinds : public ClusterTest {
 protected:
  void start_with(const std::vector<Kind>& kinds) {
    start();
    api().create(example("team"));
    add_crds(kinds);
    start_with_webhook();
  }

  const Kind train_job_{"trainer.kubeflow.org/v1alpha1", "TrainJob"};
  const Kind runtime_{"trainer.kubeflow.org/v1alpha1", "ClusterTrainingRuntime"};
  const Kind job_set_{"jobset.x-k8s.io/v1alpha2", "JobSet"};
};

TEST_F(BuiltKinds, AnExportedTrainJobGetsNoSecondPatch) {
  start_with({train_job_});
  api().create(R"(
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata: {name: again, labels: {kueue.x-k8s.io/queue-name: team}}
spec:
  runtimeRef: {name: torch}
  runtimePatches:
  - manager: example.com/other
  - manager: kueue.x-k8s.io/manager
    time: "2027-01-01T00:00:00Z"
    trainingRuntimeSpec: {template: {metadata: {labels: {kueue.x-k8s.io/queue-name: former}}}}
)");
  const Object stored = api().get(train_job_, "again");
  EXPECT_THAT(stored["spec"]["runtimePatches"].items(), SizeIs(2));
  EXPECT_THAT(stored["spec"]["runtimePatches"].json(), HasSubstr(R"(queue-name":"team")"));
}

TEST_F(BuiltKinds, ATrainJobGoesByItsJobSetIfItsRuntimeIsGone) {
  start_with({train_job_, runtime_, job_set_});
  api().create(R"(
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata: {name: train, labels: {kueue.x-k8s.io/queue-name: team}}
spec: {runtimeRef: {name: gone}}
)");
  api().create(fmt::format(R"(
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: train
  ownerReferences:
  - {{apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, name: train, uid: {}, controller: true}}
spec:
  suspend: true
  replicatedJobs:
  - name: node
    template:
      spec:
        parallelism: 3
        template:
          spec:
            containers: [{{name: node, image: none, resources: {{limits: {{nvidia.com/gpu: 8}}}}}}]
)",
                           api().get(train_job_, "train")["metadata"]["uid"].text()));
  EXPECT_TRUE(comes_to_use_gpus("team", "24"));
  EXPECT_TRUE(
      becomes(train_job_, "train", Not(has_field({"spec"}, HasSubstr(R"("suspend":true)")))));
}

TEST_F(BuiltKinds, TheDeploymentsOfAStandaloneFlinkClusterAreOneWorkload) {
  start_with({{"flink.apache.org/v1beta1", "FlinkDeployment"}});
  api().create(R"(
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata: {name: flink, labels: {kueue.x-k8s.io/queue-name: team}}
spec: {mode: standalone, taskManager: {replicas: 2}}
)");
  for (const auto& [component, replicas] :
       {std::pair("jobmanager", 1), std::pair("taskmanager", 2)}) {
    const std::string labels =
        fmt::format("app: flink, type: flink-standalone-kubernetes, component: {}", component);
    api().create(fmt::format(R"(
apiVersion: apps/v1
kind: Deployment
metadata: {{name: flink-{0}}}
spec:
  replicas: {1}
  selector: {{matchLabels: {{{2}}}}}
  template:
    metadata: {{labels: {{{2}, kueue.x-k8s.io/queue-name: team}}}}
    spec: {{containers: [{{name: main, image: none, resources: {{requests: {{cpu: 1}}}}}}]}}
)",
                             component, replicas, labels));
  }
  ASSERT_TRUE(binds("flink", 3));
  EXPECT_THAT(api().list(kWorkload), SizeIs(1));
}

}  // namespace
}  // namespace muster::test
