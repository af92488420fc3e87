// Muster beside what the API server adds to pods, and what it will not store.
#include <csignal>

#include <fmt/format.h>

#include "e2e/cluster_test.h"

namespace muster::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr std::string_view kGuard = R"yaml(
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: guard}}
spec:
  matchConstraints:
    resourceRules: [{{apiGroups: [{}], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [{}]}}]
  validations: [{{expression: "!({})", message: the guard says no}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: guard}}
spec: {{policyName: guard, validationActions: [Deny]}}
)yaml";

class ApiAdmission : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    start({.cluster = {.blocks = 1, .racks_per_block = 2, .nodes_per_rack = 1}});
    api().create(formats::read_file(MUSTER_SOURCE "/deploy/rbac.yaml") + gpu_queue("team", 32));
  }

  sandbox::SchedulerProcess& start_muster(std::vector<std::string> flags = {}) {
    std::ranges::copy(sandbox().webhook_flags(), std::back_inserter(flags));
    sandbox::SchedulerProcess& scheduler = start_with_role(flags);
    EXPECT_TRUE(comes_to_suspend({.name = "probe", .queue = "any"}));
    return scheduler;
  }

  // Returns once the API server refuses the probe, which is the manifest of such an object.
  void deny(const std::string& group, const std::string& plural, const std::string& condition,
            const std::string& collection, const std::string& probe) {
    api().create(fmt::format(kGuard, group, plural, condition));
    const kube::Request request{"POST", collection + "?dryRun=All", probe, "application/yaml"};
    ASSERT_TRUE(eventually([&] { return api().client().call(request).body; },
                           HasSubstr("the guard says no")));
  }

  std::vector<Object> placeholders() { return api().list(kPod, "muster.dev/placeholder"); }

  void add_node(const std::string& rack_name) {
    api().create(rack(rack_name, 1));
    api().patch(kNode, rack_name + "-n0", "metadata: {labels: {pool: gpu}}");
  }
};

TEST_F(ApiAdmission, AQueuedJobIsPlannedWithTheTolerationAndTheSelectorThatItsPodsWillGet) {
  for (const char* node : {"b0-r0-n0", "b0-r1-n0"})
    api().patch(kNode, node, "spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}");
  const Kind ns{"v1", "Namespace"};
  const std::string selector =
      "metadata: {{annotations: {{scheduler.alpha.kubernetes.io/node-selector: {}}}}}";
  api().patch(ns, "default", fmt::format(fmt::runtime(selector), "example.com/rack=r1"));
  start_muster();
  api().create(indexed_job({.name = "two", .pods = 2, .queue = "team"}) +
               indexed_job({.name = "one", .queue = "team"}));
  ASSERT_TRUE(binds("one", 1));
  EXPECT_THAT(nodes_of("one"), ElementsAre("b0-r1-n0"));
  EXPECT_TRUE(gets_condition("two", "QuotaReserved", "TopologyPlacementFailed"));
  EXPECT_THAT(live_pods("two"), IsEmpty());

  api().remove(kJob, "one");
  api().patch(ns, "default", fmt::format(fmt::runtime(selector), "null"));
  EXPECT_TRUE(binds("two", 2));
}

TEST_F(ApiAdmission, BesideAnAutoscalerAQueuedJobHasPlaceholdersUntilItStartsWhole) {
  start_muster({"--beside-autoscaler"});
  api().create(indexed_job({.name = "train", .pods = 4, .queue = "team"}));
  const auto unschedulable = AllOf(has_condition("PodScheduled", "reason", "Unschedulable"),
                                   has_field({"spec", "nodeSelector", "pool"}, "gpu"),
                                   has_field({"spec", "nodeName"}, ""));
  ASSERT_TRUE(eventually([&] { return placeholders(); }, AllOf(SizeIs(4), Each(unschedulable))));

  // The first Job would use up the quota, so nothing is bought for this one.
  api().create(indexed_job({.name = "behind", .pods = 4, .queue = "team"}));
  add_node("b0-r2");
  ASSERT_TRUE(workload_becomes("behind", has_condition("QuotaReserved", "status", "False")));
  EXPECT_THAT(placeholders(), AllOf(SizeIs(4), Each(unschedulable)));
  EXPECT_EQ(api().get(kJob, "train")["spec"]["suspend"].boolean(), true);

  add_node("b0-r3");
  ASSERT_TRUE(binds("train", 4));
  EXPECT_TRUE(eventually([&] { return placeholders(); }, IsEmpty()));
}

TEST_F(ApiAdmission, AWorkloadKeepsToTheNamesAndTheNumberOfPodSetsThatKueueAllows) {
  add_crds({kRayCluster});
  deny("kueue.x-k8s.io", "workloads",
       "size(object.spec.podSets) > 8 || object.spec.podSets.exists(set, "
       "!set.name.matches('^[a-z0-9-]+$'))",
       "/apis/kueue.x-k8s.io/v1beta2/namespaces/default/workloads",
       "{apiVersion: kueue.x-k8s.io/v1beta2, kind: Workload, metadata: {name: probe}, "
       "spec: {podSets: [{name: A}]}}");
  sandbox::SchedulerProcess& first = start_muster();
  const std::string pods =
      "{spec: {containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 1}}}]}}";
  std::string groups;
  for (int group = 0; group < 11; ++group)
    groups += fmt::format("{{groupName: gpuWorkers{}, replicas: 1, template: {}}}, ", group, pods);
  api().create(fmt::format(R"(
apiVersion: ray.io/v1
kind: RayCluster
metadata: {{name: wide, labels: {{kueue.x-k8s.io/queue-name: team}}}}
spec: {{headGroupSpec: {{template: {}}}, workerGroupSpecs: [{}]}})",
                           pods, groups));
  ASSERT_TRUE(becomes(kRayCluster, "wide", has_field({"spec", "suspend"}, "false")));
  operate(api(), api().get(kRayCluster, "wide"), "wide");
  ASSERT_TRUE(binds("wide", 12));
  ASSERT_TRUE(gets_condition("wide", "PodsReady", "Started"));
  EXPECT_THAT(workload_of("wide")["spec"]["podSets"].items(), SizeIs(8));

  first.process().signal(SIGTERM);
  ASSERT_EQ(first.process().wait(), 0);
  start_muster();
  api().create(indexed_job({.name = "next", .gpus = 4, .queue = "team"}));
  ASSERT_TRUE(comes_to_use_gpus("team", "16"));
  EXPECT_FALSE(dialects::find_condition(workload_of("wide")["status"], "Evicted"));
}

// With no webhook of Muster's, its templates name no scheduler and have no gate.
TEST_F(ApiAdmission, AnAppWrapperIsGatedThroughItsPodSetInfosAndKeepsItsTemplates) {
  const Kind kind{"workload.codeflare.dev/v1beta2", "AppWrapper"};
  add_crds({kind});
  sandbox().control_plane().start_kube_scheduler();
  const std::string pods =
      "{spec: {containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 4}}}]}}";
  const std::string wrapper = R"(---
apiVersion: workload.codeflare.dev/v1beta2
kind: AppWrapper
metadata: {{name: {0}, labels: {{kueue.x-k8s.io/queue-name: team}}}}
spec: {{suspend: true, components: [{{template: {1}}}]}}
)";
  api().create(
      fmt::format(fmt::runtime(wrapper), "parcel",
                  fmt::format("{{apiVersion: batch/v1, kind: Job, metadata: {{name: inner}}, spec: "
                              "{{parallelism: 2, template: {}}}}}",
                              pods)));
  api().create(fmt::format(
      fmt::runtime(wrapper), "rays",
      fmt::format(
          "{{apiVersion: ray.io/v1, kind: RayCluster, spec: {{headGroupSpec: {{template: {0}}}, "
          "workerGroupSpecs: [{{groupName: a, suspend: true, template: {0}}}, "
          "{{groupName: b, replicas: 1, template: {0}}}]}}}}",
          pods)));
  const auto component = [&](const std::string& name, std::string_view field) {
    return api().get(kind, name)["spec"]["components"].items().at(0)[field].json();
  };
  const std::string written = component("parcel", "template");
  start_with_role({});
  for (const char* name : {"parcel", "rays"})
    ASSERT_TRUE(becomes(kind, name, has_field({"spec", "suspend"}, "false")));
  EXPECT_EQ(component("parcel", "template"), written);
  const std::string gated = R"({"schedulingGates":[{"name":"kueue.x-k8s.io/topology"}]})";
  EXPECT_EQ(component("rays", "podSetInfos"), fmt::format("[{0},{{}},{0}]", gated));

  operate(api(), api().get(kind, "parcel"), "parcel");
  ASSERT_TRUE(binds("parcel", 2));
  EXPECT_THAT(live_pods("parcel"),
              Each(has_field({"metadata", "annotations", "muster.dev/node"}, HasSubstr("b0-"))));
}

TEST_F(ApiAdmission, AJobThatMayNotBeResumedSaysSoAndLeavesItsNodesToTheNext) {
  deny("batch", "jobs", "object.metadata.name == 'barred' && !object.spec.suspend",
       "/apis/batch/v1/namespaces/default/jobs", indexed_job({.name = "barred"}));
  start_muster();
  api().create(indexed_job({.name = "barred", .pods = 2, .queue = "team"}));
  ASSERT_TRUE(workload_becomes("barred", exists()));
  api().create(indexed_job({.name = "next", .pods = 2, .queue = "team"}));
  ASSERT_TRUE(binds("next", 2));
  EXPECT_THAT(workload_of("barred"), AllOf(has_condition("Evicted", "reason", "FailedToStart"),
                                           has_condition("Evicted", "message",
                                                         AllOf(HasSubstr("could not be resumed"),
                                                               HasSubstr("the guard says no")))));
}

}  // namespace
}  // namespace muster::test
