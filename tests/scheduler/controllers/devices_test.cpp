#include <fmt/format.h>
#include <gmock/gmock.h>

#include "scheduler/controllers/harness.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class BindingConditions : public ControlTest {
 protected:
  void SetUp() override {
    create(rack("b0-r0", 1) + R"(---
{kind: DeviceClass, metadata: {name: gpu}}
---
{kind: ResourceSlice, metadata: {name: s}, spec: {driver: d, nodeName: b0-r0-n0, pool: {name: p}, devices: [
  {name: far, bindingConditions: [Attached, Ready], bindingFailureConditions: [Broken]}, {name: near}]}}
)");
    for (const char* name : {"first", "second"}) {
      create(fmt::format(R"(
{{kind: ResourceClaim, metadata: {{name: {0}}}, spec: {{devices: {{requests: [{{name: gpu, exactly: {{deviceClassName: gpu}}}}]}}}}}}
---
{{kind: Pod, metadata: {{name: {0}}}, spec: {{schedulerName: muster, containers: [{{}}], resourceClaims: [{{name: gpu, resourceClaimName: {0}}}]}}}}
)",
                         name));
      edits_ = settle<dialects::EditResourceClaim>();
    }
  }

  void report(const char* condition) {
    dialects::ResourceClaim claim = *cluster.device_claim("default/second");
    claim.true_conditions.emplace("d/p/far", condition);
    cluster.update(std::move(claim));
    settle<dialects::Bind>();
  }

  bool is_freed_soon() {
    for (int second = 0; second < 10; ++second) {
      for (const dialects::EditResourceClaim& edit : settle<dialects::EditResourceClaim>()) {
        if (edit.verb == dialects::EditResourceClaim::Verb::Free) return true;
      }
      pass(1s);
    }
    return false;
  }

  std::vector<dialects::EditResourceClaim> edits_;
};

TEST_F(BindingConditions, ADeviceThatHasThemIsChosenLastAndItsPodWaitsForAll) {
  EXPECT_EQ(node_of("first"), "b0-r0-n0");
  EXPECT_THAT(edits_.back().json, HasSubstr(R"("bindingConditions":["Attached","Ready"])"));
  EXPECT_THAT(edits_.back().json, HasSubstr("allocationTimestamp"));
  report("Attached");
  EXPECT_EQ(node_of("second"), "");
  report("Ready");
  EXPECT_EQ(node_of("second"), "b0-r0-n0");
}

TEST_F(BindingConditions, AFailureFreesTheClaim) {
  EXPECT_FALSE(is_freed_soon());
  report("Broken");
  EXPECT_TRUE(is_freed_soon());
  EXPECT_EQ(node_of("second"), "");
}

TEST_F(BindingConditions, SoDoesSilence) {
  pass(10min);
  EXPECT_TRUE(is_freed_soon());
  EXPECT_EQ(node_of("second"), "");
}

class IntelPluginVersions : public ControlTest {
 protected:
  // Whether a pod with a share of a GPU is bound, given the node's cards and its plugin's
  // arguments.
  bool binds_share(const char* name, const char* cards, const char* arguments) {
    create(fmt::format(R"(
{{kind: Node, metadata: {{name: {0}, labels: {{at: {0}, gpu.intel.com/gpu-numbers: "{1}"}}}},
 status: {{allocatable: {{pods: 9, gpu.intel.com/i915: 20, gpu.intel.com/millicores: 2000}}}}}}
---
{{kind: Pod, metadata: {{name: plugin-{0}, labels: {{app: intel-gpu-plugin}},
   ownerReferences: [{{apiVersion: apps/v1, kind: DaemonSet, name: plugin, controller: true}}]}},
 spec: {{nodeName: {0}, containers: [{{image: intel-gpu-plugin, args: [{2}]}}]}}}}
---
{{kind: Pod, metadata: {{name: {0}}}, spec: {{schedulerName: muster, nodeSelector: {{at: {0}}},
   containers: [{{resources: {{limits: {{gpu.intel.com/i915: 1, gpu.intel.com/millicores: 500}}}}}}]}}}}
)",
                       name, cards, arguments));
    settle<dialects::Bind>();
    return node_of(name) == name;
  }
};

TEST_F(IntelPluginVersions, AShareGoesOnlyWhereItsCardIsCertain) {
  EXPECT_TRUE(binds_share("old", "0.1", "-shared-dev-num=10, -resource-manager"));
  EXPECT_FALSE(binds_share("new", "0.1", "-shared-dev-num=10"));
  EXPECT_TRUE(binds_share("single", "0", "-shared-dev-num=10"));
}

}  // namespace
}  // namespace muster::test
