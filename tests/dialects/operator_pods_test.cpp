// The pods of KubeRay and of Kubeflow's operators, as their sources make them.
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "dialects/catalog.h"
#include "formats/documents.h"

namespace muster::dialects {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// POD stands for a template that asks for one CPU and 1Gi, and BARE for one that asks for nothing.
FrameworkJob operated(const std::string& version, const std::string& kind, const std::string& spec,
                      const std::string& status = "") {
  const std::string yaml = absl::StrReplaceAll(
      fmt::format(
          "{{apiVersion: {}, kind: {}, metadata: {{name: a}}, spec: {{{}}}, status: {{{}}}}}",
          version, kind, spec, status),
      {{"POD", "{spec: {containers: [{image: own, resources: {limits: {cpu: 1, memory: 1Gi}}}]}}"},
       {"BARE", "{spec: {containers: [{image: own}]}}"}});
  FrameworkJob framework;
  formats::read_documents(yaml, "test", [&](const formats::Value& object, const formats::Origin&) {
    framework = std::get<FrameworkJob>(find_kind(object)->decode(object));
  });
  return framework;
}

// Each role as "NAME MINIMUM/PODS CPU MEMORY".
std::string pods_in(const FrameworkJob& framework) {
  if (!framework.error.empty()) return framework.error;
  return absl::StrJoin(framework.roles, ", ", [](std::string* text, const Role& role) {
    const Resources& requests = role.pods.shape->requests;
    *text +=
        fmt::format("{} {}/{} {} {}", role.name, role.minimum, role.count(),
                    format_amount(kCpu, requests[kCpu]), format_amount(kMemory, requests[kMemory]));
  });
}

std::string ray_pods(const std::string& spec) {
  return pods_in(operated("ray.io/v1", "RayCluster", spec));
}

// Without the head.
std::string ray_workers(const std::string& group, const std::string& spec = "") {
  const std::string all =
      ray_pods("headGroupSpec: {template: POD}, workerGroupSpecs: [{groupName: w, template: POD, " +
               group + "}], " + spec);
  return all.starts_with("head ") ? all.substr(all.find(", ") + 2) : all;
}

FrameworkJob ray_job(const std::string& spec, const std::string& state = "Running") {
  return operated("ray.io/v1", "RayJob",
                  "rayClusterSpec: {headGroupSpec: {template: POD}}, " + spec,
                  "jobDeploymentStatus: " + state);
}

TEST(KubeRay, KeepsReplicasWithinTheirLimits) {
  EXPECT_EQ(ray_workers(""), "w 0/0 1 1Gi");
  EXPECT_EQ(ray_workers("minReplicas: 3"), "w 3/3 1 1Gi");
  EXPECT_EQ(ray_workers("replicas: 4, minReplicas: 1"), "w 4/4 1 1Gi");
  EXPECT_EQ(ray_workers("replicas: 2000000000, maxReplicas: 2, numOfHosts: 4"), "w 8/8 1 1Gi");
  EXPECT_EQ(
      ray_workers("replicas: 5, minReplicas: 1, maxReplicas: 2", "enableInTreeAutoscaling: true"),
      "w 1/2 1 1Gi");
  EXPECT_EQ(ray_workers("minReplicas: 3, maxReplicas: 2"),
            "the minimum of w, 3, is above its maximum, 2");
}

TEST(KubeRay, AddsItsOwnContainers) {
  const std::string head = "headGroupSpec: {template: POD}, ";
  const std::string scaled = head + "enableInTreeAutoscaling: true, ";
  EXPECT_EQ(ray_pods(scaled), "head 1/1 1500m 1536Mi");
  EXPECT_EQ(ray_pods(scaled + "autoscalerOptions: {resources: {limits: {cpu: 2}}}"),
            "head 1/1 3 1Gi");
  EXPECT_EQ(ray_pods(scaled + "autoscalerOptions: {resources: {}}"), "head 1/1 1 1Gi");
  EXPECT_EQ(ray_pods(head + "autoscalerOptions: {resources: {limits: {cpu: 2}}}"),
            "head 1/1 1 1Gi");
  EXPECT_EQ(ray_pods(head + "workerGroupSpecs: [{groupName: w, replicas: 1, template: POD}], "
                            "historyServerOptions: {collectorOptions: {image: c}}"),
            "head 1/1 1050m 1088Mi, w 1/1 1050m 1088Mi");
  EXPECT_EQ(ray_pods(head + "workerGroupSpecs: [{groupName: w, replicas: 1, template: BARE}]"),
            "head 1/1 1 1Gi, w 1/1 200m 256Mi");
  // These are for Ray's own scheduler.
  EXPECT_EQ(ray_workers("replicas: 1, resources: {CPU: '8'}"), "w 1/1 1 1Gi");
}

TEST(KubeRay, SubmitsAsTheModeSays) {
  EXPECT_EQ(pods_in(ray_job("")), "head 1/1 1 1Gi, submitter 1/1 500m 200Mi");
  EXPECT_THAT(*ray_job("").roles.at(1).pods.source, testing::HasSubstr(R"("image":"own")"));
  EXPECT_EQ(pods_in(ray_job("submitterPodTemplate: POD")), "head 1/1 1 1Gi, submitter 1/1 1 1Gi");
  EXPECT_EQ(pods_in(ray_job("submissionMode: SidecarMode")), "head 1/1 1500m 1224Mi");
  EXPECT_EQ(pods_in(ray_job("submissionMode: HTTPMode, submitterPodTemplate: POD")),
            "head 1/1 1 1Gi");
  EXPECT_EQ(pods_in(ray_job("submissionMode: InteractiveMode")), "head 1/1 1 1Gi");
}

TEST(KubeRay, EndsAJobOnlyIfItsClusterGoes) {
  const std::string shuts_down = "shutdownAfterJobFinishes: true";
  EXPECT_EQ(ray_job(shuts_down, "Complete").phase, Phase::Succeeded);
  EXPECT_EQ(ray_job(shuts_down, "Retrying").phase, Phase::Pending);
  EXPECT_EQ(ray_job("", "Complete").phase, Phase::Pending);
  EXPECT_EQ(ray_job("", "ValidationFailed").phase, Phase::Failed);
  const std::string rules =
      "deletionStrategy: {deletionRules: [{policy: DeleteCluster, condition: {jobStatus: "
      "FAILED}}]}";
  EXPECT_EQ(ray_job(rules, "Failed").phase, Phase::Failed);
  EXPECT_EQ(ray_job(rules, "Complete").phase, Phase::Pending);
  const std::string policies =
      "deletionStrategy: {onSuccess: {policy: DeleteWorkers}, onFailure: {policy: DeleteNone}}";
  EXPECT_EQ(ray_job(policies, "Complete").phase, Phase::Succeeded);
  EXPECT_EQ(ray_job(policies, "Failed").phase, Phase::Pending);
}

TEST(KubeRay, RunsNoJobWithoutACluster) {
  EXPECT_EQ(pods_in(operated("ray.io/v1", "RayJob", "entrypoint: run")),
            "has no spec.rayClusterSpec.headGroupSpec");
}

TEST(AppWrapper, CountsALeaderWorkerSetsPodsWhateverItDeclares) {
  const FrameworkJob wrapper =
      operated("workload.codeflare.dev/v1beta2", "AppWrapper",
               "components: [{podSets: [{path: template.spec.leaderWorkerTemplate.workerTemplate, "
               "replicas: 1}], "
               "template: {apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet, "
               "spec: {replicas: 2, leaderWorkerTemplate: {size: 3, workerTemplate: POD}}}}]");
  EXPECT_EQ(pods_in(wrapper), "a-0 6/6 1 1Gi");
}

TEST(LeaderWorkerSet, IsExclusiveByTheAnnotationsOfItsTemplateToo) {
  const auto with = [](const std::string& annotation, const std::string& more) {
    return operated("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet",
                    fmt::format("leaderWorkerTemplate: {{size: 4, workerTemplate: {{metadata: "
                                "{{annotations: {{leaderworkerset.sigs.k8s.io/{}: rack}}}}, spec: "
                                "{{containers: [{{image: own}}]}}}}, {}}}",
                                annotation, more));
  };
  EXPECT_EQ(with("exclusive-topology", "").roles.at(1).exclusive_topology.level, "rack");
  const std::string of_sub_groups = "subgroup-exclusive-topology";
  EXPECT_EQ(with(of_sub_groups, "subGroupPolicy: {subGroupSize: 2}")
                .roles.back()
                .exclusive_topology.sub_group_level,
            "rack");
  EXPECT_THAT(with(of_sub_groups, "").error, testing::HasSubstr("no size for them"));
}

TEST(KubeRay, StopsAServiceByEitherFieldAndGivesUpOnOneThatTimedOut) {
  const std::string config = "rayClusterConfig: {headGroupSpec: {template: POD}";
  EXPECT_FALSE(operated("ray.io/v1", "RayService", config + "}").suspended);
  EXPECT_TRUE(operated("ray.io/v1", "RayService", config + "}, suspend: true").suspended);
  EXPECT_TRUE(operated("ray.io/v1", "RayService", config + ", suspend: true}").suspended);
  const auto phase_with = [&](const std::string& reason) {
    return operated("ray.io/v1", "RayService", config + "}",
                    "conditions: [{type: Ready, status: 'False', reason: " + reason + "}]")
        .phase;
  };
  EXPECT_EQ(phase_with("Initializing"), Phase::Pending);
  EXPECT_EQ(phase_with("InitializingTimeout"), Phase::Failed);
}

TEST(KubeRay, ImpliesOnlyTheResourcesThatNoTemplateAsksFor) {
  const std::string workers = "workerGroupSpecs: [{groupName: w, template: BARE}], ";
  EXPECT_THAT(operated("ray.io/v1", "RayCluster", workers + "headGroupSpec: {template: BARE}")
                  .implied_resources(),
              ElementsAre("cpu", "memory"));
  EXPECT_THAT(operated("ray.io/v1", "RayCluster", workers + "headGroupSpec: {template: POD}")
                  .implied_resources(),
              IsEmpty());
}

TEST(KubeRay, StillImpliesTheDefaultSubmitterOnceItIsWrittenOut) {
  const auto implied_by = [](const std::string& submitter) {
    return ray_job("submitterPodTemplate: " + submitter).roles.at(1).implied_resources;
  };
  EXPECT_THAT(implied_by(*ray_job("").roles.at(1).pods.source), ElementsAre("cpu", "memory"));
  EXPECT_THAT(implied_by("POD"), IsEmpty());
}

TEST(Kubeflow, LabelsAnMpiJobByItsVersion) {
  const std::string spec = "mpiReplicaSpecs: {Launcher: {template: BARE}, Worker: {template: POD}}";
  const FrameworkJob old = operated("kubeflow.org/v1", "MPIJob", spec);
  EXPECT_EQ(pods_in(old), "launcher 1/1 100m 512Mi, worker 0/0 1 1Gi");
  EXPECT_EQ(old.roles.at(1).labels, (Labels{{"training.kubeflow.org/replica-type", "worker"}}));
  const FrameworkJob current = operated("kubeflow.org/v2beta1", "MPIJob", spec);
  EXPECT_EQ(pods_in(current), "launcher 1/1 0 0, worker 0/0 1 1Gi");
  EXPECT_EQ(current.roles.at(1).labels, (Labels{{"training.kubeflow.org/job-role", "worker"}}));
}

TEST(Kubeflow, HasAWorkerWaitOnlyForAMaster) {
  const auto pods_with = [](const std::string& master) {
    return pods_in(operated("kubeflow.org/v1", "PyTorchJob",
                            "pytorchReplicaSpecs: {Worker: {template: BARE}, " + master + "}"));
  };
  EXPECT_EQ(pods_with(""), "worker 1/1 0 0");
  EXPECT_EQ(pods_with("master: {template: BARE}"), "master 1/1 0 0, worker 1/1 50m 10Mi");
}

TEST(Kubeflow, TakesAnyTypeOfReplicaInATfJobAndResizesDynamicWorkers) {
  const std::string spec = "tfReplicaSpecs: {Eval: {template: POD}, ps: {template: POD}}";
  EXPECT_EQ(pods_in(operated("kubeflow.org/v1", "TFJob", spec)), "ps 1/1 1 1Gi, eval 1/1 1 1Gi");
  EXPECT_FALSE(operated("kubeflow.org/v1", "TFJob", spec).resizes);
  EXPECT_TRUE(operated("kubeflow.org/v1", "TFJob", spec + ", enableDynamicWorker: true").resizes);
}

TEST(DescribedKind, AddsItsSidecar) {
  formats::JsonParser parser;
  const JobKind kind = decode_job_kind(parser.parse(R"({"name": "A", "group": "b", "versions": "v1",
      "roles": [{"at": "spec", "sidecar": {"cpu": 2}, "sidecarIf": "proxy"}]})"));
  const formats::Value object = parser.parse(R"({"metadata": {"name": "a"},
      "spec": {"proxy": true, "template": {"spec": {"Containers": [{"name": "main"}]}}}})");
  EXPECT_EQ(pods_in(decode_framework(kind, JobKinds(), object)), "spec 1/1 2 0");
}

}  // namespace
}  // namespace muster::dialects
