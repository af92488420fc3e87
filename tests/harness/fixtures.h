#pragma once

#include <optional>

#include <gtest/gtest.h>

#include "sandbox/sandbox.h"
#include "support/api.h"
#include "support/eventually.h"

namespace muster::test {

// Skips a test when the control plane is not installed; under CI, fails it.
class NeedsControlPlane : public testing::Test {
 protected:
  void SetUp() override;
};

// Gives each test a sandbox of its own. Prints the schedulers' logs when the test fails.
class SandboxTest : public NeedsControlPlane {
 protected:
  // Starts no scheduler: call `sandbox().start_scheduler()` when the cluster is as it should be.
  void start(sandbox::SandboxOptions options = {});
  void TearDown() override;

  sandbox::Sandbox& sandbox() { return sandbox_.value(); }
  Api& api() { return api_.value(); }

 private:
  std::optional<sandbox::Sandbox> sandbox_;
  std::optional<Api> api_;
};

}  // namespace muster::test
