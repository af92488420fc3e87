// Each container on a real node gets the devices that Muster chose for it.
#include <map>

#include <fmt/format.h>

#include "nodes/machine/layout.h"
#include "nodes/scheduling_fixture.h"
#include "tools/sandbox/vgpu_plugin.h"

namespace muster::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

constexpr const char* kHost = "b0-r0-n0";

// A folder marks each device while a container has it, so a second user exits with 9. The container
// holds its devices for two more seconds when it is told to stop.
constexpr const char* kUseClaimedDevices = R"(cd /claims; devices=$(cat $POD_UID)
mkdir $devices || exit 9
trap 'sleep 2; rmdir $devices; exit 143' TERM
echo $devices)";

std::string on_host(const std::string& priority_class) {
  return fmt::format("nodeSelector: {{kubernetes.io/hostname: {}}}, priorityClassName: '{}', ",
                     kHost, priority_class);
}

std::string claim_spec(const std::string& selector) {
  return fmt::format(
      "{{devices: {{requests: [{{name: gpu, exactly: {{deviceClassName: gpu.example.com, "
      "selectors: [{{cel: {{expression: \"device.attributes['gpu.example.com'].{}\"}}}}]}}}}]}}}}",
      selector);
}

// The template `any`, and the claim `second` for the second GPU.
std::string claims() {
  return fmt::format(R"(---
{{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {{name: any}}, spec: {{spec: {}}}}}
---
{{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {{name: second}}, spec: {}}}
)",
                     claim_spec("index >= 0"), claim_spec("index == 1"));
}

std::string claiming_pod(const std::string& name, const std::string& source,
                         const std::string& priority_class = {}) {
  return shell_pod({.name = name,
                    .gpus = 0,
                    .script = kUseClaimedDevices,
                    .resources = "claims: [{name: gpu}]",
                    .container =
                        "env: [{name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}], "
                        "volumeMounts: [{name: claims, mountPath: /claims}]",
                    .spec = on_host(priority_class) +
                            fmt::format("resourceClaims: [{{name: gpu, {}}}], "
                                        "volumes: [{{name: claims, hostPath: {{path: {}}}}}]",
                                        source, kClaimsOfPods)});
}

std::string sharing_pod(const std::string& name, int mebibytes,
                        const std::string& priority_class = {}) {
  return shell_pod(
      {.name = name,
       .gpus = 0,
       .script = "echo $VGPUS",
       .annotations = "volcano.sh/vgpu-use-gpuuuid: 'gpu2,gpu5'",
       .limits = fmt::format("volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: {}", mebibytes),
       .spec = on_host(priority_class)});
}

// Cards of 16,000 MiB.
void register_cards(Api& api) {
  std::vector<std::string> cards(kPluginGpus);
  for (int index = 0; std::string& card : cards) card = fmt::format("gpu{}", index++);
  api.patch(kNode, kHost,
            fmt::format("metadata: {{annotations: {{{}: '{}'}}}}", sandbox::kVgpuRegister,
                        sandbox::vgpu_register(cards, 16'000)));
}

// Those of the claims that are reserved for the pod.
std::vector<std::string> claimed_devices(Api& api, const std::string& pod) {
  std::vector<std::string> devices;
  for (const Object& claim : api.list({"resource.k8s.io/v1", "ResourceClaim"})) {
    for (const formats::Value& user : claim["status"]["reservedFor"].items()) {
      if (user["name"].text() != pod) continue;
      for (const formats::Value& result :
           claim["status"]["allocation"]["devices"]["results"].items())
        devices.push_back(result["device"].text());
    }
  }
  return devices;
}

std::string chosen_card(Api& api, const std::string& pod) {
  const std::string shares =
      api.get(kPod, pod)["metadata"]["annotations"]["volcano.sh/vgpu-ids-new"].text();
  return shares.substr(0, shares.find(','));
}

AssertionResult sees_its_share(RealCluster& cluster, const std::string& pod, int mebibytes) {
  const auto log = [&] { return cluster.log_of(pod); };
  if (AssertionResult printed = eventually(log, testing::StartsWith("gpu")); !printed)
    return printed;
  const std::string share = fmt::format("{}={}\n", chosen_card(cluster.api(), pod), mebibytes);
  if (log() == share) return testing::AssertionSuccess();
  return testing::AssertionFailure() << pod << " sees " << log() << "in place of " << share;
}

TEST_F(RealScheduling, AContainerSeesTheDeviceOfItsClaimAndAPreemptorGetsItsVictims) {
  const std::string any = "resourceClaimTemplateName: any";
  const auto expect_device = [&](const std::string& pod, const std::string& device) {
    ASSERT_TRUE(prints(pod, device + '\n')) << pod;
    EXPECT_THAT(claimed_devices(api(), pod), ElementsAre(device)) << pod;
  };
  api().create(kUrgentClass + claims() + claiming_pod("named", "resourceClaimName: second"));
  ASSERT_NO_FATAL_FAILURE(expect_device("named", "dra1"));
  api().create(claiming_pod("templated", any));
  ASSERT_NO_FATAL_FAILURE(expect_device("templated", "dra0"));

  api().create(claiming_pod("first", any, "urgent"));
  ASSERT_TRUE(runs("first", 1));
  const bool took_named = nodes_running("named").empty();
  ASSERT_THAT(nodes_running("templated"), SizeIs(took_named ? 1 : 0));
  ASSERT_NO_FATAL_FAILURE(expect_device("first", took_named ? "dra1" : "dra0"));
  api().create(claiming_pod("second", any, "urgent"));
  ASSERT_NO_FATAL_FAILURE(expect_device("second", took_named ? "dra0" : "dra1"));
  EXPECT_THAT(node(kHost).prepared_devices(), ElementsAre("dra0", "dra1"));

  for (const char* pod : {"first", "second"}) api().remove(kPod, pod);
  EXPECT_TRUE(eventually([&] { return node(kHost).prepared_devices(); }, IsEmpty()));
}

TEST_F(RealScheduling, PodsThatComeTogetherGetTheirOwnSharesAndAPreemptorGetsItsVictims) {
  api().create(kUrgentClass);
  // They wait for the cards, so they are all placed at one instant. They fill both cards, in only
  // one way.
  const std::map<std::string, int> asked = {
      {"a", 10'000}, {"b", 9'000}, {"c", 7'000}, {"d", 6'000}};
  for (const auto& [pod, mebibytes] : asked)
    api().create(sharing_pod(pod, mebibytes, pod == "c" ? "" : "urgent"));
  ASSERT_TRUE(becomes(kPod, "d", has_condition("PodScheduled", "reason", "Unschedulable")));
  register_cards(api());
  for (const auto& [pod, mebibytes] : asked) ASSERT_TRUE(sees_its_share(cluster(), pod, mebibytes));

  const std::string card = chosen_card(api(), "c");
  api().create(sharing_pod("preemptor", 5'000, "urgent"));
  ASSERT_TRUE(sees_its_share(cluster(), "preemptor", 5'000));
  EXPECT_EQ(chosen_card(api(), "preemptor"), card);
  EXPECT_THAT(nodes_running("c"), IsEmpty());
  for (const char* pod : {"a", "b", "d"}) EXPECT_THAT(nodes_running(pod), Not(IsEmpty())) << pod;
}

TEST_F(RealScheduling, WholeGpusAreTakenFromAShareOnlyOnceItsPodHasEnded) {
  register_cards(api());
  api().create(kUrgentClass + sharing_pod("share", 4'000));
  ASSERT_TRUE(sees_its_share(cluster(), "share", 4'000));
  api().create(shell_pod({.name = "whole", .spec = on_host("urgent")}));
  ASSERT_TRUE(prints("whole", "gpu0 gpu1 gpu2 gpu3 gpu4 gpu5 gpu6 gpu7\n"));
  EXPECT_THAT(api().get(kPod, "share"), Not(has_field({"status", "phase"}, "Running")));
}

TEST_F(RealScheduling, APodDoesNotGetTheShareOfOneThatEndedBeforeThePluginWasAsked) {
  register_cards(api());
  api().create(shell_pod(
      {.name = "ended",
       .gpus = 0,
       .script = "exit 0",
       .annotations = fmt::format("volcano.sh/vgpu-node: {}, volcano.sh/vgpu-time: '1000', "
                                  "volcano.sh/devices-to-allocate: 'gpu0,NVIDIA,123,0:'",
                                  kHost),
       .spec = fmt::format("nodeName: {}", kHost)}));
  ASSERT_TRUE(becomes(kPod, "ended", has_field({"status", "phase"}, "Succeeded")));
  api().create(sharing_pod("next", 4'000));
  EXPECT_TRUE(sees_its_share(cluster(), "next", 4'000));
}

}  // namespace
}  // namespace muster::test
