// Parts of GPUs on the nodes of `muster sandbox`, with its stand-in for Volcano's vGPU plugin.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "e2e/cluster_test.h"

namespace muster::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Fractions : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    start({.cluster = {.blocks = 1, .racks_per_block = 1, .nodes_per_rack = 1, .gpus_per_node = 2},
           .shares_gpus = true});
  }

  void add_pod(const std::string& name, std::string_view annotations, std::string_view limits = {},
               std::string_view spec = {}) {
    api().create(fmt::format(R"(
apiVersion: v1
kind: Pod
metadata: {{name: {0}, labels: {{app: {0}}}, annotations: {{{1}}}}}
spec: {{schedulerName: muster, containers: [{{name: main, image: none, resources: {{limits: {{{2}}}}}}}], {3}}}
)",
                             name, annotations, limits, spec));
  }

  // Returns a pod's shares, once it runs and the plugin has allocated them.
  std::string shares_of(const std::string& pod) {
    EXPECT_TRUE(becomes(kPod, pod, has_field({"status", "phase"}, "Running")));
    const Object object = api().get(kPod, pod);
    EXPECT_THAT(object, has_field({"metadata", "annotations", "volcano.sh/bind-phase"}, "success"));
    return object["metadata"]["annotations"]["volcano.sh/vgpu-ids-new"].text();
  }
};

TEST_F(Fractions, TwoHalvesShareACardAndAddUpWithWholeGpus) {
  start_with_webhook();
  add_pod("fraction", "gpu-fraction: '0.5'");
  add_pod("memory", "gpu-memory: '40000'");
  const std::string half = shares_of("fraction");
  EXPECT_THAT(half, HasSubstr(",40000,"));
  EXPECT_EQ(shares_of("memory"), half);

  add_pod("pair", "", "nvidia.com/gpu: 2");
  add_pod("whole", "", "nvidia.com/gpu: 1");
  ASSERT_TRUE(binds("whole", 1));
  add_pod("quarter", "", "volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory-percentage: 25");
  ASSERT_TRUE(becomes(kPod, "quarter", has_condition("PodScheduled", "reason", "Unschedulable")));
  EXPECT_THAT(nodes_of("pair"), IsEmpty());

  api().remove(kPod, "pair");
  api().remove(kPod, "whole");
  EXPECT_THAT(shares_of("quarter"), HasSubstr(",20000,"));
  EXPECT_EQ(sandbox().kubelets().rejections(), 0);
}

TEST_F(Fractions, AQueuedJobOfTwoHalvesFillsAQuotaOfOneGpu) {
  api().create(gpu_queue("team", 1));
  start_with_webhook();
  api().create(indexed_job({.name = "halves",
                            .pods = 2,
                            .gpus = 0,
                            .annotations = "gpu-fraction: '0.5'",
                            .queue = "team"}));
  ASSERT_TRUE(becomes(kJob, "halves", has_field({"status", "ready"}, "2")));
  EXPECT_THAT(api().list(kPod),
              Each(has_field({"metadata", "annotations", "volcano.sh/bind-phase"}, "success")));
  api().create(indexed_job({.name = "whole", .gpus = 1, .queue = "team"}));
  EXPECT_TRUE(gets_condition("whole", "QuotaReserved", "WaitingForQuota"));
}

TEST_F(Fractions, ThePluginTakesTheOldestSharesAndFailsWhenNoneAreLeft) {
  const auto shares_from = [](int time) {
    return fmt::format(
        "volcano.sh/vgpu-node: b0-r0-n0, volcano.sh/vgpu-time: '{}', "
        "volcano.sh/devices-to-allocate: 'GPU-b0-r0-n0-0,NVIDIA,100,0:'",
        time);
  };
  const auto phases = [&] {
    std::vector<std::string> found;
    for (const Object& pod : api().list(kPod)) {
      found.push_back(pod["status"]["phase"].text() + ' ' +
                      pod["metadata"]["annotations"]["volcano.sh/bind-phase"].text());
    }
    return found;
  };
  add_pod("a", "", "volcano.sh/vgpu-number: 1", "nodeName: b0-r0-n0");
  ASSERT_TRUE(eventually(phases, ElementsAre("Failed ")));
  add_pod("b", shares_from(1), "", "nodeName: b0-r0-n0");
  add_pod("c", shares_from(2), "volcano.sh/vgpu-number: 1", "nodeName: b0-r0-n0");
  EXPECT_TRUE(eventually(phases, ElementsAre("Failed ", "Running success", "Running ")));
}

}  // namespace
}  // namespace muster::test
