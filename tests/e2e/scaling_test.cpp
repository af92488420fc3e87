#include <csignal>

#include <fmt/chrono.h>

#include "e2e/cluster_test.h"
#include "e2e/stand_in_cloud.h"

namespace muster::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::Gt;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

const Kind kMachine{"cluster.x-k8s.io/v1beta2", "Machine"};
const Kind kProvisioningRequest{"autoscaling.x-k8s.io/v1", "ProvisioningRequest"};

// One node is there from the start.
class Scaling : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    start({.cluster = {.blocks = 1, .racks_per_block = 1, .nodes_per_rack = 1}});
    for (const char* file : {"/deploy/rbac.yaml", "/deploy/rbac-autoscale.yaml"})
      api().create(formats::read_file(std::string(MUSTER_SOURCE) + file));
  }

  std::string save(const std::string& name, const std::string& text) {
    return sandbox().control_plane().folder().write(name, text);
  }

  sandbox::SchedulerProcess& start_scaling(const std::string& settings = {}) {
    return start_with_role(
        {"--autoscale",
         "--config=" +
             save("config.yaml", fmt::format("autoscaling: {{interval: 1s, {}}}", settings))});
  }

  std::string reach(const StandInCloud& cloud, const http::Authority& signer) {
    const http::ClientIdentity identity = signer.issue("muster", "schedulers");
    return fmt::format(
        "externalGrpc: [{{address: '{}', cacert: {}, cert: {}, key: {}, grpc_timeout: 2s}}]",
        cloud.address(), save("cloud-ca.pem", authority.certificate()),
        save("cloud.pem", identity.certificate), save("cloud.key", identity.key));
  }

  int64_t replicas(const std::string& group, const std::string& kind = "MachineDeployment") {
    return api().get({kMachine.api_version, kind}, group)["spec"]["replicas"].integer().value();
  }

  [[nodiscard]] AssertionResult has_nodes(size_t count) {
    return eventually([&] { return api().list(kNode); }, SizeIs(count));
  }

  [[nodiscard]] AssertionResult announces(const std::string& reason, const std::string& words) {
    return eventually([&] { return events(reason); }, Contains(HasSubstr(words)));
  }

  static ObjectMatcher is_leaving() {
    return has_field({"spec", "taints"}, HasSubstr("ToBeDeleted"));
  }

  // Waits for the ProvisioningRequest of that attempt, and returns it.
  Object request(const std::string& attempt) {
    const ObjectMatcher is_wanted = has_field({"metadata", "name"}, EndsWith('-' + attempt));
    std::vector<Object> all;
    EXPECT_TRUE(
        eventually([&] { return all = api().list(kProvisioningRequest); }, Contains(is_wanted)));
    const auto found = std::ranges::find_if(all, testing::Matches(is_wanted));
    return found == all.end() ? Object() : *found;
  }

  void answer(const Object& request, const std::string& type) {
    api().patch_status(
        kProvisioningRequest, request.name(),
        fmt::format("status: {{conditions: [{{type: {}, status: 'True', reason: Said, message: so, "
                    "lastTransitionTime: '{:%FT%TZ}'}}]}}",
                    type, fmt::gmtime(std::time(nullptr))));
  }

  http::Authority authority;
};

TEST_F(Scaling, EachKindOfClusterApiGrowsFromZeroBeforeThereArePodsAndShrinksAgain) {
  sandbox().start_machine_controller();
  api().create(node_group({"a", 2, "muster.dev/price: '1'"}) +
               node_group({"b", 2, "muster.dev/price: '2'", 0, "MachineSet"}) +
               node_group({"c", 4, "muster.dev/price: '3'", 0, "MachinePool"}) +
               node_group({"broken", 9, "muster.dev/price: free"}) + gpu_queue("team", 48));
  api().create(indexed_job({.name = "train", .pods = 6, .queue = "team"}) + "  suspend: true\n");
  start_scaling("idleTime: 3s");
  ASSERT_TRUE(binds("train", 6));
  EXPECT_EQ(replicas("a"), 2);
  EXPECT_EQ(replicas("b", "MachineSet"), 2);
  EXPECT_EQ(replicas("c", "MachinePool"), 1);
  EXPECT_TRUE(announces("ScaleUp", "gets 1 new node of c"));
  EXPECT_TRUE(announces("NodeGroupIgnored", "muster.dev/price"));

  api().remove(kJob, "train");
  ASSERT_TRUE(has_nodes(1));
  EXPECT_TRUE(eventually([&] { return api().list(kMachine); }, IsEmpty()));
  EXPECT_EQ(replicas("a") + replicas("broken"), 0);
}

TEST_F(Scaling, AGroupThatIsOutOfStockGivesWayToTheNext) {
  sandbox().start_machine_controller();
  api().create(node_group({"cheap", 4, "muster.dev/price: '1', muster.dev/stock: '1'"}) +
               node_group({"dear", 4, "muster.dev/price: '2'"}));
  start_scaling("idleTime: 3s");
  api().create(indexed_job({.name = "train", .pods = 3, .annotations = kRequireRack}));
  ASSERT_TRUE(binds("train", 3));
  EXPECT_THAT(racks_of("train"), ElementsAre("dear"));
  EXPECT_TRUE(announces("ScaleUp", "as it costs less than dear"));
  EXPECT_TRUE(announces("ScaleUpFailed", "out of stock"));
  EXPECT_TRUE(has_nodes(4));
  EXPECT_EQ(replicas("cheap"), 0);
}

TEST_F(Scaling, NothingIsBoughtTwiceAfterACrashOrWhileGpusAreStillToCome) {
  sandbox().start_machine_controller();
  api().create(node_group({"pool", 10, "muster.dev/boot-time: 1h"}));
  sandbox::SchedulerProcess& first = start_scaling();
  api().create(indexed_job({.name = "train", .pods = 3}));
  ASSERT_TRUE(eventually([&] { return api().list(kMachine); }, SizeIs(2)));
  first.process().signal(SIGKILL);
  first.process().wait();

  for (const Object& machine : api().list(kMachine)) {
    api().create(
        fmt::format("{{apiVersion: v1, kind: Node, metadata: {{name: {0}}}, spec: {{providerID: "
                    "'sandbox://{0}'}}, "
                    "status: {{allocatable: {{cpu: 96, memory: 1Ti, pods: 110}}}}}}",
                    machine.name()));
  }
  start_scaling();
  api().create(indexed_job({.name = "wide", .pods = 4}));
  ASSERT_TRUE(waits_saying("wide", "waits for 4 nodes of pool to boot"));
  ASSERT_TRUE(eventually([&] { return replicas("pool"); }, Gt(2)));
  for (const char* node : {"pool-0", "pool-1"})
    api().patch_status(kNode, node, "status: {allocatable: {nvidia.com/gpu: 8}}");
  ASSERT_TRUE(binds("train", 3));
  EXPECT_EQ(replicas("pool"), 6);
}

TEST_F(Scaling, ANodeThatGainsAPodAfterItIsMarkedIsKept) {
  sandbox().start_machine_controller();
  api().create(node_group({"pool", 4, "", 2}));
  ASSERT_TRUE(has_nodes(3));
  start_scaling("idleTime: 1s");
  ASSERT_TRUE(becomes(kNode, "pool-0", is_leaving()));
  api().create(lone_pods({.name = "late", .spec = "nodeName: pool-0"}));
  ASSERT_TRUE(has_nodes(2));
  EXPECT_TRUE(becomes(kNode, "pool-0", Not(is_leaving())));
  EXPECT_THAT(nodes_of("late"), ElementsAre("pool-0"));
  EXPECT_EQ(replicas("pool"), 1);
}

TEST_F(Scaling, AGrpcIncreaseWhoseAnswerIsLostIsNotRepeated) {
  StandInCloud cloud(authority, sandbox().control_plane().server());
  cloud.set_answers(false, true);
  start_scaling("idleTime: 3s, " + reach(cloud, authority));
  api().create(indexed_job({.name = "train", .pods = 4}));
  ASSERT_TRUE(binds("train", 4));
  api().remove(kJob, "train");
  ASSERT_TRUE(has_nodes(1));
  EXPECT_THAT(cloud.state().increases, ElementsAre(3));
}

TEST_F(Scaling, AGrpcProviderThatHangsOrRefusesOurCertificateDelaysNothing) {
  StandInCloud cloud(authority, sandbox().control_plane().server());
  sandbox::SchedulerProcess& stranger = start_scaling(reach(cloud, http::Authority()));
  ASSERT_TRUE(logs(stranger, "cannot be read"));
  EXPECT_EQ(cloud.state().calls, 0);
  stranger.process().signal(SIGKILL);

  cloud.set_answers(false, false);
  start_scaling(reach(cloud, authority));
  ASSERT_TRUE(eventually([&] { return cloud.state().calls; }, Gt(0)));
  api().create(lone_pods({.name = "small"}) + indexed_job({.name = "train", .pods = 2}));
  ASSERT_TRUE(binds("small", 1));
  cloud.set_answers(true, true);
  EXPECT_TRUE(binds("train", 2));
}

TEST_F(Scaling, KueuesProvisioningCheckAsksAgainAfterAFailureAndAdmitsWithTheNodes) {
  add_crds({kProvisioningRequest});
  api().create(
      gpu_queue("team", 24, "admissionChecksStrategy: {admissionChecks: [{name: nodes}]}") + R"(---
apiVersion: kueue.x-k8s.io/v1beta2
kind: AdmissionCheck
metadata: {name: nodes}
spec:
  controllerName: kueue.x-k8s.io/provisioning-request
  parameters: {apiGroup: kueue.x-k8s.io, kind: ProvisioningRequestConfig, name: atomic}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ProvisioningRequestConfig
metadata: {name: atomic}
spec:
  provisioningClassName: best-effort-atomic-scale-up.autoscaling.x-k8s.io
  retryStrategy: {backoffBaseSeconds: 1}
)");
  start_scaling();
  for (const char* name : {"train", "waits"})
    api().create(indexed_job({.name = name, .pods = 3, .queue = "team"}) + "  suspend: true\n");
  const Object first = request("1");
  const formats::Value pod_set = first["spec"]["podSets"].items().at(0);
  EXPECT_EQ(pod_set["count"].integer(), 3);
  const Object pods = api().get({"v1", "PodTemplate"}, pod_set["podTemplateRef"]["name"].text());
  EXPECT_EQ(pods["template"]["spec"]["nodeSelector"]["pool"].text(), "gpu");
  EXPECT_THAT(api().list(kProvisioningRequest), SizeIs(1)) << "the other job has no quota";

  answer(first, "Failed");
  const Object second = request("2");
  answer(second, "Provisioned");
  ASSERT_TRUE(announces("ProvisioningFailed", "Said: so"));
  api().create(rack("b0-r7", 2));
  for (const char* node : {"b0-r7-n0", "b0-r7-n1"})
    api().patch(kNode, node, "metadata: {labels: {pool: gpu}}");
  ASSERT_TRUE(binds("train", 3));
  EXPECT_EQ(live_pods("train")[0]["metadata"]["annotations"]
                              ["autoscaling.x-k8s.io/consume-provisioning-request"]
                                  .text(),
            second.name());
}

TEST_F(Scaling, ARequestIsValidWhateverTheTemplatesLackAndHoweverManyTheyAre) {
  const Kind job_set{"jobset.x-k8s.io/v1alpha2", "JobSet"};
  add_crds({kProvisioningRequest, job_set});
  api().create(gpu_queue("team", 1000));
  start_scaling("provisioningClassName: atomic.example.com");
  const auto submit = [&](const std::string& name, int step) {
    std::string jobs;
    for (int index = 0; index < 33; ++index) {
      jobs += fmt::format(
          "{{name: r{}, template: {{spec: {{template: {{spec: {{schedulerName: muster, containers: "
          "[{{volumeMounts: [{{name: later, mountPath: /data}}], resources: {{limits: "
          "{{nvidia.com/gpu: {}}}}}}}, {{resources: {{requests: {{nvidia.com/gpu: "
          "2}}}}}}]}}}}}}}}}}, ",
          index, 1 + index * step);
    }
    api().create(fmt::format(R"(
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: {}
  labels: {{kueue.x-k8s.io/queue-name: team}}
  annotations: {{provreq.kueue.x-k8s.io/ValidUntilSeconds: '60'}}
spec: {{suspend: true, replicatedJobs: [{}]}}
)",
                             name, jobs));
  };
  submit("equal", 0);
  const Object made = request("1");
  EXPECT_EQ(made["spec"]["parameters"]["ValidUntilSeconds"].text(), "60");
  const formats::Value pod_set = made["spec"]["podSets"].items().at(0);
  EXPECT_EQ(pod_set["count"].integer(), 33);
  const Object pods = api().get({"v1", "PodTemplate"}, pod_set["podTemplateRef"]["name"].text());
  const std::vector<formats::Value> containers = pods["template"]["spec"]["containers"].items();
  EXPECT_EQ(containers.at(0)["resources"]["requests"]["nvidia.com/gpu"].text(), "1");
  EXPECT_EQ(containers.at(1)["resources"]["limits"]["nvidia.com/gpu"].text(), "2");

  submit("unlike", 1);
  EXPECT_TRUE(announces("ProvisioningFailed", "33 different pod sets"));
}

TEST_F(Scaling, AReservedNodeIsKeptFromKarpenterAndKeepsWhatItsOwnerPutThere) {
  const std::string karpenters = "karpenter.sh/do-not-disrupt";
  api().create(rack("b1-r0", 2));
  api().patch(kNode, "b1-r0-n0", "metadata: {annotations: {" + karpenters + ": 'true'}}");
  start_with_webhook({"--beside-autoscaler", "--reserve-after=1s"});
  api().create(indexed_job(
      {.name = "runs",
       .spec = "schedulerName: muster, nodeSelector: {kubernetes.io/hostname: b1-r0-n1}"}));
  ASSERT_TRUE(binds("runs", 1));
  api().create(indexed_job({.name = "wide", .pods = 3}));
  const auto says = [](const std::string& words) {
    return has_field({"metadata", "annotations"}, HasSubstr(words));
  };
  ASSERT_TRUE(becomes(kNode, "b0-r0-n0", says(karpenters)));
  ASSERT_TRUE(becomes(kNode, "b1-r0-n0", says("scale-down-disabled")));
  api().remove(kJob, "wide");
  EXPECT_TRUE(becomes(kNode, "b0-r0-n0", Not(says(karpenters))));
  ASSERT_TRUE(becomes(kNode, "b1-r0-n0", Not(says("scale-down-disabled"))));
  EXPECT_TRUE(becomes(kNode, "b1-r0-n0", says(karpenters)));
}

TEST_F(Scaling, BesideAnotherAutoscalerOnlyWhatNodesWouldStartIsUnschedulable) {
  api().create(gpu_queue("team", 24) + rack("b1-r0", 2));
  start_with_webhook({"--beside-autoscaler", "--reserve-after=1s"});
  api().create(indexed_job({.name = "runs", .pods = 2, .annotations = kRequireRack}));
  ASSERT_TRUE(binds("runs", 2));
  EXPECT_EQ(
      live_pods(
          "runs")[0]["metadata"]["annotations"]["cluster-autoscaler.kubernetes.io/safe-to-evict"]
          .text(),
      "false");
  EXPECT_EQ(live_pods("runs")[0]["metadata"]["annotations"]["karpenter.sh/do-not-disrupt"].text(),
            "true");

  const auto says = [&](const std::string& app, const std::string& reason) {
    return eventually([&] { return live_pods(app); },
                      Contains(has_condition("PodScheduled", "reason", reason)));
  };
  std::string partial = pod_group({.name = "partial", .pods = 2});
  api().create(partial.erase(partial.rfind("---")) + indexed_job({.name = "wide", .pods = 3}));
  EXPECT_TRUE(says("wide", "Unschedulable"));
  ASSERT_TRUE(waits_saying("partial", "1 of"));
  EXPECT_NE(
      dialects::find_condition(live_pods("partial")[0]["status"], "PodScheduled")["reason"].text(),
      "Unschedulable");

  const ObjectMatcher is_kept =
      has_field({"metadata", "annotations"},
                HasSubstr("cluster-autoscaler.kubernetes.io/scale-down-disabled"));
  ASSERT_TRUE(becomes(kNode, "b0-r0-n0", is_kept));
  api().remove(kJob, "wide");
  EXPECT_TRUE(becomes(kNode, "b0-r0-n0", Not(is_kept)));
}

}  // namespace
}  // namespace muster::test
