#include "harness/fixtures.h"

#include <cstdlib>

#include <fmt/format.h>

#include "tools/sandbox/programs.h"

namespace muster::test {

void skip_without_control_plane() {
  try {
    for (const char* name :
         {"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}) {
      sandbox::find_program(name);
    }
  } catch (const sandbox::MissingProgram& missing) {
    const char* ci = std::getenv("CI");
    if (ci && *ci != '\0') FAIL() << missing.what();
    GTEST_SKIP() << missing.what();
  }
}

void SandboxTest::start(sandbox::SandboxOptions options) {
  options.muster_binary = MUSTER_BINARY;
  if (!options.control_plane) options.control_plane = take_control_plane();
  sandbox_.emplace(options);
  api_.emplace(sandbox_->control_plane().server());
}

std::shared_ptr<sandbox::ControlPlane> SandboxTest::take_control_plane(
    const std::string& feature_gates) {
  return control_planes_.emplace_back(feature_gates).get();
}

AssertionResult SandboxTest::becomes(const Kind& kind, const std::string& name,
                                     const ObjectMatcher& expected) {
  return eventually([&] { return api().get(kind, name); }, expected);
}

void SandboxTest::TearDown() {
  if (!sandbox_ || !HasFailure()) return;
  for (sandbox::SchedulerProcess& scheduler : sandbox_->schedulers()) {
    fmt::print("The log of the scheduler at {}:\n{}", scheduler.url(), scheduler.process().log());
  }
}

}  // namespace muster::test
