// No kubelet, device plugin, DRA driver or provisioner runs here: the tests publish what those
// would.

#include <csignal>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "dialects/core/storage.h"
#include "dialects/devices/dra.h"
#include "e2e/cluster_test.h"

namespace muster::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::UnorderedElementsAre;

const Kind kDeviceClaim{"resource.k8s.io/v1", "ResourceClaim"};
const Kind kVolumeClaim{"v1", "PersistentVolumeClaim"};

class WithDevices : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    start({.cluster = {.blocks = 1, .racks_per_block = 2, .nodes_per_rack = 2},
           .control_plane =
               take_control_plane("DRAConsumableCapacity=true,DRAExtendedResource=true")});
  }

  void add_slice(const std::string& node,
                 std::string_view devices = "{name: gpu-0}, {name: gpu-1}") {
    api().create(fmt::format(R"(
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {{name: {0}}}
spec: {{driver: gpu.example.com, nodeName: {0}, pool: {{name: {0}, generation: 1, resourceSliceCount: 1}}, devices: [{1}]}}
)",
                             node, devices));
  }

  void add_class() {
    api().create(R"(
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu}
spec:
  selectors: [{cel: {expression: device.driver == "gpu.example.com"}}]
  config: [{opaque: {driver: gpu.example.com, parameters: {mode: fast}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: pair}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, count: 2}}]}}}
)");
  }

  static Work claiming(std::string name, int pods) {
    return {.name = std::move(name),
            .pods = pods,
            .gpus = 0,
            .annotations = kRequireRack,
            .spec =
                "schedulerName: muster, resourceClaims: [{name: gpu, resourceClaimTemplateName: "
                "pair}]"};
  }

  void add_pod(const std::string& name, std::string_view annotations,
               std::string_view limits = {}) {
    api().create(
        fmt::format("{{apiVersion: v1, kind: Pod, metadata: {{name: {0}, labels: {{app: {0}}}, "
                    "annotations: {{{1}}}}}, spec: "
                    "{{schedulerName: muster, containers: [{{name: main, image: none, resources: "
                    "{{limits: {{{2}}}}}}}]}}}}",
                    name, annotations, limits));
  }

  std::string annotation(const std::string& pod, std::string_view key) {
    return api().get(kPod, pod)["metadata"]["annotations"][key].text();
  }

  std::vector<std::string> allocated() {
    std::vector<std::string> devices;
    for (const Object& claim : api().list(kDeviceClaim)) {
      for (const formats::Value& result :
           claim["status"]["allocation"]["devices"]["results"].items())
        devices.push_back(result["pool"].text() + '/' + result["device"].text());
    }
    return devices;
  }

  void await_fraction_webhook() {
    const kube::Request probe{
        "POST", "/api/v1/namespaces/default/pods?dryRun=All",
        "{kind: Pod, apiVersion: v1, metadata: {name: probe, annotations: "
        "{gpu-fraction: '0.5'}}, "
        "spec: {schedulerName: muster, containers: [{name: main, image: none}]}}",
        "application/yaml"};
    ASSERT_TRUE(eventually([&] { return api().client().call(probe).body; }, HasSubstr("limits")));
  }

  static void crash(sandbox::SchedulerProcess& scheduler) {
    scheduler.process().signal(SIGKILL);
    scheduler.process().wait();
  }
};

TEST_F(WithDevices, AGangGetsItsClaimsInOneRackAndAQueuedOneGetsThemAfterItAcrossARestart) {
  add_class();
  for (const char* node : {"b0-r0-n0", "b0-r1-n0", "b0-r1-n1"}) add_slice(node);
  sandbox::SchedulerProcess& first = sandbox().start_scheduler({"--leader-elect=false"});
  api().create(indexed_job(claiming("train", 2)));
  ASSERT_TRUE(binds("train", 2));
  EXPECT_THAT(allocated(), UnorderedElementsAre("b0-r1-n0/gpu-0", "b0-r1-n0/gpu-1",
                                                "b0-r1-n1/gpu-0", "b0-r1-n1/gpu-1"));
  const Object claim = api().list(kDeviceClaim).at(0);
  EXPECT_THAT(claim["metadata"]["finalizers"].texts(), ElementsAre(dialects::kClaimFinalizer));
  EXPECT_THAT(claim["status"]["reservedFor"].items(), SizeIs(1));
  EXPECT_EQ(claim["status"]["allocation"]["devices"]["config"]
                .items()
                .at(0)["opaque"]["parameters"]["mode"]
                .text(),
            "fast");

  crash(first);
  start_with_webhook();
  Work next = claiming("next", 2);
  next.queue = "team";
  api().create(gpu_queue("team", 8) + indexed_job(next));
  ASSERT_TRUE(workload_becomes("next", has_field({"status"}, HasSubstr("no suitable devices"))));
  api().remove(kJob, "train");
  ASSERT_TRUE(binds("next", 2));
  EXPECT_THAT(racks_of("next"), ElementsAre("b0-r1"));
  EXPECT_THAT(allocated(), SizeIs(4));
}

TEST_F(WithDevices, AClaimThatWasAllocatedBeforeACrashDoesNotTearItsGangApart) {
  add_class();
  for (const char* node : {"b0-r0-n0", "b0-r1-n0", "b0-r1-n1"}) add_slice(node);
  api().create(indexed_job(claiming("train", 2)));
  ASSERT_TRUE(eventually([&] { return api().list(kDeviceClaim); }, SizeIs(2)));
  api().patch_status(kDeviceClaim, api().list(kDeviceClaim)[0].name(), R"(
status:
  allocation:
    nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [b0-r1-n1]}]}]}
    devices:
      results:
      - {request: gpu, driver: gpu.example.com, pool: b0-r1-n1, device: gpu-0}
      - {request: gpu, driver: gpu.example.com, pool: b0-r1-n1, device: gpu-1}
)");
  sandbox().start_scheduler();
  ASSERT_TRUE(binds("train", 2));
  EXPECT_THAT(allocated(), UnorderedElementsAre("b0-r1-n0/gpu-0", "b0-r1-n0/gpu-1",
                                                "b0-r1-n1/gpu-0", "b0-r1-n1/gpu-1"));
}

TEST_F(WithDevices, AnExtendedResourceAndAFractionReachADriverThroughClaimsOfMustersMaking) {
  add_class();
  api().patch({"resource.k8s.io/v1", "DeviceClass"}, "gpu",
              "spec: {extendedResourceName: example.com/gpu}");
  add_slice("b0-r0-n1",
            "{name: gpu-0}, {name: gpu-1, allowMultipleAllocations: true, capacity: {memory: "
            "{value: 80Gi}}}");
  start_with_webhook(
      {"--config=" +
       sandbox().control_plane().folder().write("c.yaml", "fractionDeviceClass: gpu").string()});
  await_fraction_webhook();
  add_pod("part", "gpu-fraction: '0.25'");
  ASSERT_TRUE(binds("part", 1));
  add_pod("whole", "", "example.com/gpu: 1");
  ASSERT_TRUE(binds("whole", 1));
  EXPECT_THAT(allocated(), UnorderedElementsAre("b0-r0-n1/gpu-0", "b0-r0-n1/gpu-1"));
  const Object part = api().get(kPod, "part");
  const Object claim = api().get(
      kDeviceClaim, part["status"]["extendedResourceClaimStatus"]["resourceClaimName"].text());
  EXPECT_EQ(claim["status"]["allocation"]["devices"]["results"]
                .items()
                .at(0)["consumedCapacity"]["memory"]
                .text(),
            "20Gi");
  api().remove(kPod, "whole");
  EXPECT_TRUE(eventually([&] { return allocated(); }, SizeIs(1)));
  EXPECT_EQ(sandbox().kubelets().rejections(), 0);
}

TEST_F(WithDevices, SharesAreWrittenForTheirPluginsAndCountAfterARestart) {
  sandbox::SchedulerProcess& first = start_with_webhook();
  await_fraction_webhook();
  add_pod("a", "gpu-fraction: '0.6'");
  ASSERT_TRUE(waits_saying("a", "have no suitable GPU that a vGPU plugin shares"));
  api().patch_status(kNode, "b0-r0-n0",
                     "status: {allocatable: {volcano.sh/vgpu-number: 10, volcano.sh/vgpu-memory: "
                     "16000, gpu.intel.com/i915: 9, "
                     "gpu.intel.com/tiles: 2}}");
  api().patch(kNode, "b0-r0-n0", R"(
metadata:
  annotations: {volcano.sh/node-vgpu-register: "GPU-1,10,16000,NVIDIA-T4,true,hami-core:"}
  labels: {gpu.intel.com/gpu-numbers: "0"})");
  add_pod("tiles", "", "gpu.intel.com/i915: 1, gpu.intel.com/tiles: 2");
  ASSERT_TRUE(binds("a", 1));
  ASSERT_TRUE(binds("tiles", 1));
  EXPECT_EQ(annotation("a", "volcano.sh/vgpu-ids-new"), "GPU-1,NVIDIA,9600,0:");
  EXPECT_EQ(annotation("tiles", "gas-container-cards"), "card0");
  EXPECT_EQ(annotation("tiles", "gas-container-tiles"), "card0:gt0+gt1");

  crash(first);
  start_with_webhook();
  await_fraction_webhook();
  add_pod("b", "gpu-fraction: '0.6'");
  add_pod("c", "", "volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 6400");
  ASSERT_TRUE(binds("c", 1));
  EXPECT_THAT(nodes_of("b"), IsEmpty());
  EXPECT_EQ(sandbox().kubelets().rejections(), 0);
}

class Volumes : public WithDevices {
 protected:
  void add_gang(const std::string& provisioner, int pods) {
    api().create(
        fmt::format(
            "{{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: late}}, "
            "provisioner: {}, volumeBindingMode: WaitForFirstConsumer}}\n",
            provisioner) +
        indexed_job({.name = "gang",
                     .pods = pods,
                     .spec = "schedulerName: muster, volumes: [{name: v, ephemeral: "
                             "{volumeClaimTemplate: {spec: "
                             "{storageClassName: late, accessModes: [ReadWriteOnce], resources: "
                             "{requests: {storage: 1Gi}}}}}}]"}));
  }

  void add_volume(const std::string& node, const std::string& claim = "null") {
    api().create(fmt::format(R"(
apiVersion: v1
kind: PersistentVolume
metadata: {{name: {0}}}
spec:
  storageClassName: late
  accessModes: [ReadWriteOnce]
  capacity: {{storage: 1Gi}}
  local: {{path: /data}}
  claimRef: {1}
  nodeAffinity:
    required: {{nodeSelectorTerms: [{{matchExpressions: [{{key: kubernetes.io/hostname, operator: In, values: [{0}]}}]}}]}}
)",
                             node, claim));
  }

  static std::string selected_node(const Object& claim) {
    return claim["metadata"]["annotations"][dialects::kSelectedNodeAnnotation].text();
  }

  size_t selected() {
    return std::ranges::count_if(api().list(kVolumeClaim),
                                 [](const Object& claim) { return !selected_node(claim).empty(); });
  }

  void provision(const Object& claim) {
    add_volume(selected_node(claim), fmt::format("{{namespace: default, name: {}, uid: {}}}",
                                                 claim.name(), claim["metadata"]["uid"].text()));
  }
};

TEST_F(Volumes, LocalOnesAreBoundByTheRealControllerWhereTheGangFits) {
  add_volume("b0-r0-n1");
  add_volume("b0-r1-n0");
  sandbox().start_scheduler();
  add_gang("kubernetes.io/no-provisioner", 2);
  ASSERT_TRUE(binds("gang", 2));
  EXPECT_THAT(nodes_of("gang"), UnorderedElementsAre("b0-r0-n1", "b0-r1-n0"));
  for (const Object& pod : live_pods("gang"))
    EXPECT_EQ(api().get(kVolumeClaim, pod.name() + "-v")["spec"]["volumeName"].text(),
              pod["spec"]["nodeName"].text());
}

TEST_F(Volumes, AreProvisionedOnlyOnceTheGangFitsAndAllBeforeItsFirstBind) {
  sandbox().start_scheduler();
  api().create(indexed_job({.name = "holder", .pods = 3}));
  ASSERT_TRUE(binds("holder", 3));
  add_gang("disk.example.com", 2);
  ASSERT_TRUE(waits_saying("gang", "needs 2 nodes; the cluster has 1"));
  EXPECT_EQ(selected(), 0);

  api().remove(kJob, "holder");
  ASSERT_TRUE(eventually([&] { return selected(); }, 2U));
  const std::vector<Object> claims = api().list(kVolumeClaim);
  provision(claims[0]);
  ASSERT_TRUE(becomes(kVolumeClaim, claims[0].name(), has_field({"status", "phase"}, "Bound")));
  api().patch(kVolumeClaim, claims[1].name(),
              "metadata: {annotations: {volume.kubernetes.io/selected-node: null}}");
  ASSERT_TRUE(eventually([&] { return selected(); }, 2U)) << "a failed provisioning is tried again";
  EXPECT_THAT(nodes_of("gang"), IsEmpty());
  provision(api().get(kVolumeClaim, claims[1].name()));
  EXPECT_TRUE(binds("gang", 2));
}

}  // namespace
}  // namespace muster::test
