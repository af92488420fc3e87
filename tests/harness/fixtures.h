#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>

#include <gtest/gtest.h>

#include "harness/api.h"
#include "harness/shared_control_plane.h"
#include "support/eventually.h"
#include "support/object_matchers.h"
#include "tools/sandbox/sandbox.h"

namespace muster::test {

// Skips a test when the control plane is not installed; under CI, fails it.
void skip_without_control_plane();

class NeedsControlPlane : public testing::Test {
 protected:
  void SetUp() override { skip_without_control_plane(); }
};

// Gives each test a sandbox of its own, on a control plane that its suite shares. Prints the
// schedulers' logs when the test fails.
class SandboxTest : public NeedsControlPlane {
 public:
  static void TearDownTestSuite() { SharedControlPlane::stop_idle(); }

 protected:
  // Starts no scheduler: call `sandbox().start_scheduler()` when the cluster is as it should be.
  void start(sandbox::SandboxOptions options = {});
  void TearDown() override;

  // Returns a control plane for a second cluster, or one with feature gates, until the test ends.
  std::shared_ptr<sandbox::ControlPlane> take_control_plane(const std::string& feature_gates = {});

  [[nodiscard]] AssertionResult becomes(const Kind& kind, const std::string& name,
                                        const ObjectMatcher& expected);

  sandbox::Sandbox& sandbox() { return sandbox_.value(); }
  Api& api() { return api_.value(); }

 private:
  // The control planes come first, so that the schedulers and kubelets end before their servers.
  std::list<SharedControlPlane> control_planes_;
  std::optional<sandbox::Sandbox> sandbox_;
  std::optional<Api> api_;
};

}  // namespace muster::test
