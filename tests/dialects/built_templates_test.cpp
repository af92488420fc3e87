// The right values follow from the source of Spark, Flink, Kubeflow Trainer and their operators.
#include <absl/strings/str_join.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "dialects/catalog.h"
#include "formats/documents.h"

namespace muster::dialects {
namespace {

using testing::HasSubstr;
using testing::Not;

template <typename Type>
Type decode_manifest(const std::string& head, const std::string& spec) {
  std::optional<Object> decoded;
  formats::read_documents(fmt::format("{{{}, spec: {{{}}}}}", head, spec), "test",
                          [&](const formats::Value& object, const formats::Origin&) {
                            decoded = find_kind(object)->decode(object);
                          });
  return std::get<Type>(decoded.value());
}

// As in "2 x cpu=1 memory=1Gi", or else the problem.
std::string size_of_role(const FrameworkJob& framework, size_t index) {
  if (!framework.error.empty()) return framework.error;
  const Role& role = framework.roles.at(index);
  std::vector<std::string> words = {fmt::format("{} x", role.count())};
  for (const auto& [name, amount] : role.pods.shape->requests) {
    if (name != kPods) words.push_back(name + '=' + format_amount(name, amount));
  }
  return absl::StrJoin(words, " ");
}

FrameworkJob spark_application(const std::string& spec) {
  return decode_manifest<FrameworkJob>(
      "apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, metadata: {name: a}",
      "driver: {}, " + spec);
}

std::string executors(const std::string& conf, const std::string& own = "",
                      const std::string& more = "") {
  return size_of_role(
      spark_application(fmt::format("sparkConf: {{{}}}, executor: {{{}}}, {}", conf, own, more)),
      1);
}

TEST(SparkSizes, TypedFieldsWinOverSparkConfButForTheOverheadFactor) {
  const std::string conf =
      "spark.executor.instances: 8, spark.executor.cores: 4, spark.executor.memory: 10g";
  EXPECT_EQ(executors(conf), "8 x cpu=4 memory=11Gi");
  EXPECT_EQ(executors(conf, "instances: 2, cores: 3, memory: 20g"), "2 x cpu=3 memory=22Gi");
  EXPECT_EQ(executors("spark.kubernetes.executor.request.cores: 500m", "cores: 3"),
            "1 x cpu=500m memory=1408Mi");
  EXPECT_EQ(executors("spark.kubernetes.memoryOverheadFactor: 1", "", "memoryOverheadFactor: 3"),
            "1 x cpu=1 memory=2Gi");
  EXPECT_EQ(executors("spark.executor.memoryOverheadFactor: 2, "
                      "spark.kubernetes.memoryOverheadFactor: 1"),
            "1 x cpu=1 memory=3Gi");
  EXPECT_EQ(executors("spark.executor.minMemoryOverhead: 1g"), "1 x cpu=1 memory=2Gi");
}

TEST(SparkSizes, OnlyExecutorsGetMemoryForPythonAndOffTheHeap) {
  const std::string conf =
      "spark.executor.memoryOverhead: 1024, spark.executor.pyspark.memory: 2048, "
      "spark.memory.offHeap.size: 4294967296";
  const std::string off_heap = conf + ", spark.memory.offHeap.enabled: 'true'";
  EXPECT_EQ(executors(conf), "1 x cpu=1 memory=2Gi");
  EXPECT_EQ(executors(conf, "", "type: Python"), "1 x cpu=1 memory=4Gi");
  EXPECT_EQ(executors(off_heap), "1 x cpu=1 memory=6Gi");
  EXPECT_EQ(size_of_role(spark_application("executor: {}, sparkConf: {" + off_heap + '}'), 0),
            "1 x cpu=1 memory=1408Mi");
}

// The real spark-submit 4.1.2 made these pods.
TEST(SparkSizes, AllSettingsTogether) {
  const FrameworkJob spark = spark_application(R"(type: Python, executor: {}, sparkConf: {
      spark.driver.memory: 3000m, spark.driver.minMemoryOverhead: 500m, spark.executor.memory: 5g,
      spark.kubernetes.memoryOverheadFactor: 0.3, spark.executor.memoryOverheadFactor: 0.25,
      spark.executor.pyspark.memory: 2000, spark.memory.offHeap.enabled: true,
      spark.memory.offHeap.size: 1g, spark.executor.cores: 4,
      spark.kubernetes.executor.request.cores: 1500m, spark.dynamicAllocation.enabled: true,
      spark.dynamicAllocation.minExecutors: 3, spark.executor.instances: 1})");
  EXPECT_EQ(size_of_role(spark, 0), "1 x cpu=1 memory=3900Mi");
  EXPECT_EQ(size_of_role(spark, 1), "3 x cpu=1500m memory=9424Mi");
}

TEST(SparkSizes, DynamicAllocationStartsWithTheLargestCount) {
  const auto count = [](const std::string& conf, const std::string& own, const std::string& typed) {
    return std::stoi(executors(conf, own, "dynamicAllocation: {" + typed + '}'));
  };
  EXPECT_EQ(count("", "instances: 1", "enabled: true, minExecutors: 6, initialExecutors: 3"), 6);
  EXPECT_EQ(count("", "instances: 9", "enabled: true, minExecutors: 6"), 9);
  EXPECT_EQ(count("", "", "enabled: true"), 0);
  EXPECT_EQ(count("", "", "minExecutors: 6"), 1);
  EXPECT_EQ(count("spark.dynamicAllocation.minExecutors: 4", "", ""), 1);
  EXPECT_EQ(count("spark.dynamicAllocation.minExecutors: 4, spark.dynamicAllocation.enabled: true",
                  "", "minExecutors: 6"),
            4);
}

TEST(SparkSizes, GpusComeFromEitherPlaceAndNeedAVendor) {
  const std::string amount = "spark.executor.resource.gpu.amount: 2";
  const std::string conf = amount + ", spark.executor.resource.gpu.vendor: nvidia.com";
  EXPECT_EQ(executors(conf), "1 x cpu=1 memory=1408Mi nvidia.com/gpu=2");
  EXPECT_EQ(executors(conf, "gpu: {name: nvidia.com/gpu, quantity: 4}"),
            "1 x cpu=1 memory=1408Mi nvidia.com/gpu=4");
  EXPECT_THAT(executors(amount), HasSubstr("needs spark.executor.resource.gpu.vendor"));
}

TEST(SparkSizes, FieldsAddToThePodTemplate) {
  const FrameworkJob spark = spark_application(R"(
      image: spark, batchScheduler: muster, nodeSelector: {a: all, b: all},
      sparkConf: {spark.kubernetes.executor.node.selector.b: conf},
      executor: {
        schedulerName: other, tolerations: [{key: two}],
        sidecars: [{name: log, volumeMounts: [{name: conf}], resources: {requests: {cpu: 2}}}],
        template: {spec: {tolerations: [{key: one}], containers: [
          {name: proxy, resources: {requests: {cpu: 4}}},
          {name: spark-kubernetes-executor, resources: {requests: {cpu: 50}}}]}}})");
  EXPECT_EQ(size_of_role(spark, 1), "1 x cpu=7 memory=1408Mi");
  const PodTemplate& pods = spark.roles.at(1).pods;
  EXPECT_EQ(pods.common->scheduler, "muster");
  EXPECT_EQ(pods.common->node_selector, (Labels{{"a", "all"}, {"b", "conf"}}));
  EXPECT_EQ(pods.shape->node_rules.tolerations.size(), 2);
  EXPECT_THAT(*pods.source, HasSubstr(R"("image":"spark")"));
  EXPECT_THAT(*pods.source, HasSubstr(R"("volumeMounts":[])"));
  EXPECT_THAT(*pods.source, Not(HasSubstr("null")));
}

TEST(FollowerTemplates, HaveTheDriversImageAndLimitsForGpus) {
  const FrameworkJob driver = driver_as_framework(decode_manifest<Pod>(
      "apiVersion: v1, kind: Pod, metadata: {name: a, labels: {spark-role: driver}}",
      "containers: [{name: a, image: spark, resources: {limits: {nvidia.com/gpu: 2}}}]"));
  const std::string& source = *driver.roles.at(1).pods.source;
  EXPECT_THAT(source, HasSubstr(R"("image":"spark")"));
  EXPECT_THAT(source, HasSubstr(R"("limits":{"nvidia.com/gpu":"2"})"));
}

FrameworkJob flink_deployment(const std::string& spec, const std::string& status = "") {
  return decode_manifest<FrameworkJob>(
      "apiVersion: flink.apache.org/v1beta1, kind: FlinkDeployment, metadata: {name: a}, "
      "status: {" +
          status + '}',
      spec);
}

std::string task_managers(const std::string& own, const std::string& more = "job: {}") {
  return size_of_role(flink_deployment(fmt::format("taskManager: {{{}}}, {}", own, more)), 1);
}

TEST(FlinkSizes, ResourcesReplaceResourceWhichWinsOverTheConfiguration) {
  const std::string former = "resource: {cpu: 0.5, memory: 2048m, ephemeralStorage: 1Gi}";
  const std::string conf =
      "job: {}, flinkConfiguration: {taskmanager: {numberOfTaskSlots: 3, memory.process.size: 4g}}";
  EXPECT_EQ(task_managers("", conf), "1 x cpu=3 memory=4Gi");
  EXPECT_EQ(task_managers(former, conf), "1 x cpu=500m ephemeral-storage=1Gi memory=2Gi");
  EXPECT_EQ(task_managers(former + ", resources: {limits: {cpu: 2, nvidia.com/gpu: 1}}", conf),
            "1 x cpu=2 memory=4Gi nvidia.com/gpu=1");
  EXPECT_EQ(task_managers("resources: {requests: {memory: 1.5Gi}}"), "1 x cpu=1 memory=1536Mi");
  EXPECT_EQ(task_managers("resource: {memory: 1.5g}"), "1 x cpu=1 memory=1430Mi");
  EXPECT_EQ(task_managers("", "job: {}, flinkConfiguration: {taskmanager.memory.flink.size: 1g}"),
            "1 x cpu=1 memory=1472Mi");
  EXPECT_THAT(task_managers("resource: {memory: lots}"), HasSubstr("is not a size"));
}

TEST(FlinkSizes, TheNumberOfTaskManagersDependsOnTheMode) {
  const auto count = [](const std::string& spec, const std::string& status = "") {
    return flink_deployment(spec, status).roles.at(1).count();
  };
  const std::string job =
      "job: {parallelism: 5}, flinkConfiguration: {taskmanager.numberOfTaskSlots: 2, "
      "pipeline.jobvertex-parallelism-overrides: 'a:3,b:8'}";
  EXPECT_EQ(count(job), 3);
  EXPECT_EQ(count(job + ", mode: standalone"), 4);
  EXPECT_EQ(count(job + ", taskManager: {replicas: 7}"), 7);
  EXPECT_EQ(count("taskManager: {replicas: 7}"), 0);
  EXPECT_EQ(count("taskManager: {replicas: 7}, mode: standalone"), 7);
  EXPECT_EQ(count("mode: standalone"), 1);
  const std::string suspended = "job: {parallelism: 2, state: suspended}";
  EXPECT_EQ(count(suspended), 0);
  EXPECT_EQ(count(suspended, "jobManagerDeploymentStatus: READY, jobStatus: {state: RUNNING}"), 2);
  EXPECT_EQ(count(suspended, "jobManagerDeploymentStatus: READY, jobStatus: {state: FINISHED}"), 0);
}

TEST(FlinkSizes, PodTemplatesAreMergedByPositionUnlessByName) {
  const std::string own =
      "podTemplate: {spec: {containers: [{name: b, resources: {requests: {cpu: 4}}}]}}";
  const std::string common =
      "job: {}, podTemplate: {spec: {containers: [{name: a, resources: {requests: {cpu: 2}}}]}}";
  EXPECT_EQ(task_managers(own, common), "1 x cpu=5");
  EXPECT_EQ(task_managers(own, common + ", flinkConfiguration: {kubernetes.operator.pod-template."
                                        "merge-arrays-by-name: true}"),
            "1 x cpu=7");
}

TEST(FlinkSizes, TheConfigurationPlacesPodsAndGivesThemGpus) {
  const FrameworkJob flink = flink_deployment(R"(job: {}, flinkConfiguration: {
      kubernetes.taskmanager.node-selector: 'pool:gpu,disk:ssd',
      kubernetes.taskmanager.tolerations: 'key:a,operator:Exists;key:b,tolerationSeconds:60',
      external-resources: gpu, external-resource.gpu.amount: 2,
      external-resource.gpu.kubernetes.config-key: nvidia.com/gpu})");
  EXPECT_EQ(size_of_role(flink, 0), "1 x cpu=1");
  EXPECT_EQ(size_of_role(flink, 1), "1 x cpu=1 nvidia.com/gpu=2");
  const PodTemplate& pods = flink.roles.at(1).pods;
  EXPECT_EQ(pods.common->node_selector, (Labels{{"disk", "ssd"}, {"pool", "gpu"}}));
  EXPECT_EQ(pods.shape->node_rules.tolerations.size(), 2);
}

class TrainJobs : public testing::Test {
 protected:
  static std::string job(const std::string& name, bool trains) {
    return fmt::format(
        "{{name: {}, template: {{metadata: {{labels: {{{}}}}}, spec: {{template: {{spec: "
        "{{containers: [{{name: node, resources: {{limits: {{nvidia.com/gpu: 8}}}}}}]}}}}}}}}}}",
        name, trains ? "trainer.kubeflow.org/trainjob-ancestor-step: trainer" : "");
  }

  static TrainingRuntime runtime(const std::string& policy, const std::string& jobs) {
    return decode_manifest<TrainingRuntime>(
        "apiVersion: trainer.kubeflow.org/v1alpha1, kind: ClusterTrainingRuntime, "
        "metadata: {name: r}",
        fmt::format("mlPolicy: {{{}}}, template: {{spec: {{replicatedJobs: [{}]}}}}", policy,
                    jobs));
  }

  FrameworkJob train(const std::string& spec, const std::string& uid = "") {
    auto framework = decode_manifest<FrameworkJob>(
        "apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, metadata: {name: a, uid: '" +
            uid + "'}",
        "runtimeRef: {name: r}, " + spec);
    runtimes_.apply(framework);
    return framework;
  }

  TrainingRuntimes runtimes_;
};

TEST_F(TrainJobs, WithMpiTheLauncherGetsTheResourcesAndMayBeANode) {
  const std::string jobs = job("node", false) + ',' + job("launcher", true);
  const std::string three = "trainer: {numNodes: 3, resourcesPerNode: {requests: {cpu: 4}}}";
  runtimes_.set(runtime("mpi: {runLauncherAsNode: true}", jobs));
  EXPECT_EQ(size_of_role(train(three), 0), "2 x cpu=4 nvidia.com/gpu=8");
  EXPECT_EQ(size_of_role(train(three), 1), "1 x cpu=4 nvidia.com/gpu=8");
  EXPECT_EQ(size_of_role(train("trainer: {numNodes: 1}"), 0), "1 x nvidia.com/gpu=8");
  runtimes_.set(runtime("mpi: {}", jobs));
  EXPECT_EQ(size_of_role(train(three), 0), "3 x nvidia.com/gpu=8");
  EXPECT_EQ(size_of_role(train(three), 1), "1 x cpu=4 nvidia.com/gpu=8");
}

TEST_F(TrainJobs, PatchesAreMergedByName) {
  runtimes_.set(runtime("numNodes: 2", job("node", false) + ',' + job("learn", true)));
  const FrameworkJob patched = train(R"(runtimePatches: [{trainingRuntimeSpec: {template: {spec: {
      replicatedJobs: [{name: learn, template: {spec: {template: {spec: {
        nodeSelector: {pool: gpu}, containers: [{name: node, env: []}]}}}}}]}}}}])");
  EXPECT_EQ(size_of_role(patched, 0), "1 x nvidia.com/gpu=8");
  EXPECT_EQ(size_of_role(patched, 1), "2 x nvidia.com/gpu=8");
  EXPECT_EQ(patched.roles.at(1).pods.common->node_selector, (Labels{{"pool", "gpu"}}));
}

TEST_F(TrainJobs, EachKeepsTheRuntimeThatItFirstFound) {
  runtimes_.set(runtime("numNodes: 2", job("node", true)));
  EXPECT_EQ(size_of_role(train("", "first"), 0), "2 x nvidia.com/gpu=8");
  runtimes_.set(runtime("numNodes: 3", job("node", true)));
  EXPECT_EQ(size_of_role(train("", "first"), 0), "2 x nvidia.com/gpu=8");
  EXPECT_EQ(size_of_role(train("", "second"), 0), "3 x nvidia.com/gpu=8");
  runtimes_.remove(runtime("", ""));
  EXPECT_EQ(size_of_role(train("", "second"), 0), "3 x nvidia.com/gpu=8");
  runtimes_.forget(train("", "second"));
  EXPECT_THAT(size_of_role(train("", "second"), 0), HasSubstr("does not exist"));
}

}  // namespace
}  // namespace muster::dialects
