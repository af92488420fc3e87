// The Helm chart, with Muster itself in containers on real nodes.
#include <cstdlib>

#include <fmt/format.h>

#include "nodes/fixture.h"
#include "nodes/machine/layout.h"
#include "support/manifests.h"
#include "tools/sandbox/programs.h"

namespace muster::test {
namespace {

class RealChart : public RealNodesTest {
 protected:
  void SetUp() override {
    RealNodesTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    helm_ = node_programs().parent_path() / "helm/bin/helm";
    try {
      if (!std::filesystem::exists(helm_)) helm_ = sandbox::find_program("helm");
    } catch (const sandbox::MissingProgram&) {
      const char* ci = std::getenv("CI");
      if (ci && *ci != '\0') FAIL() << "helm is not installed";
      GTEST_SKIP() << "helm is not installed";
    }
  }

  std::string kubeconfig_flag() {
    return "--kubeconfig=" + cluster().control_plane().kubeconfig().string();
  }

  // Helm's caches go to a folder of the test's.
  Result helm(const std::vector<std::string>& arguments) {
    std::vector<std::string> command = {sandbox::find_program("env"),
                                        "HOME=" + home_.path().string(), helm_, kubeconfig_flag()};
    command.insert(command.end(), arguments.begin(), arguments.end());
    return run_program(command);
  }

 private:
  std::filesystem::path helm_;
  sandbox::TemporaryFolder home_;
};

TEST_F(RealChart, InstallsAndRunsAQueuedGang) {
  start({.nodes = {"b0-r0-n0", "b0-r0-n1"}, .muster_image = true});
  cluster().control_plane().start_kube_scheduler();  // for Muster's own pods
  const std::string chart = MUSTER_SOURCE "/deploy/chart";
  ASSERT_THAT(
      helm({"install", "muster", chart, "--namespace=muster-system", "--create-namespace", "--wait",
            fmt::format("--set=image.repository={},image.tag={}", kMusterRepository, kMusterTag)}),
      has_succeeded());
  EXPECT_THAT(api().get({"apps/v1", "Deployment"}, "muster-system/muster"),
              has_field({"status", "readyReplicas"}, "2"));

  // The API server reaches the webhook, and below the views, over the pods' network.
  const auto suspended_on_entry = [&] {
    const kube::Response response =
        api().client().call({"POST", "/apis/batch/v1/namespaces/default/jobs?dryRun=All",
                             indexed_job({.name = "probe", .queue = "team"}), "application/yaml"});
    return response.ok() ? Object(response.body)["spec"]["suspend"].text() : response.body;
  };
  ASSERT_TRUE(eventually(suspended_on_entry, "true"));

  api().create(gpu_queue("team", 16) + shell_job({.name = "train", .pods = 2, .queue = "team"}));
  ASSERT_TRUE(runs("train", 2));
  EXPECT_TRUE(eventually([&] { return run_muster({"get", "workloads", kubeconfig_flag()}).output; },
                         testing::ContainsRegex("train .*Running")));
}

}  // namespace
}  // namespace muster::test
