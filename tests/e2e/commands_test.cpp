#include <csignal>
#include <filesystem>

#include "clients/http/kubeconfig.h"
#include "e2e/cluster_test.h"
#include "formats/documents.h"
#include "harness/command.h"

namespace muster::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

using Commands = NeedsControlPlane;

TEST_F(Commands, InstallCreatesWhatIsMissingAndLeavesTheCrdsOfOthersAlone) {
  const sandbox::ControlPlane plane;
  Api api(plane.server());
  api.create(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: resourceflavors.kueue.x-k8s.io}
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names: {kind: ResourceFlavor, plural: resourceflavors}
  versions: [{name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
)");
  const std::vector<std::string> install = {"install", "--crds-only",
                                            "--kubeconfig=" + plane.kubeconfig().string()};
  const Result first = run_muster(install);
  EXPECT_EQ(first.exit_code, 0);
  EXPECT_THAT(first.output, HasSubstr("topologies.kueue.x-k8s.io created"));
  EXPECT_NO_THROW(api.create(topology()));
  EXPECT_THAT(run_muster(install).output, HasSubstr("topologies.kueue.x-k8s.io unchanged"));
  const Object theirs = api.get({"apiextensions.k8s.io/v1", "CustomResourceDefinition"},
                                "resourceflavors.kueue.x-k8s.io");
  EXPECT_EQ(theirs["metadata"]["generation"].integer(), 1);
}

TEST_F(Commands, RunNeedsNoCrdsAndFindsThemWhenTheyCome) {
  const sandbox::ControlPlane plane;
  Api api(plane.server());
  sandbox::SchedulerProcess scheduler(MUSTER_BINARY, plane.kubeconfig(), {},
                                      plane.folder().path() / "log");
  scheduler.wait_until_ready();
  api.create(rack("b0-r0", 2) + lone_pods({.name = "plain"}) +
             lone_pods({.name = "racked", .annotations = kRequireRack}));
  const auto is_bound = [&](const char* pod) {
    return eventually([&] { return api.get(kPod, pod); },
                      has_field({"spec", "nodeName"}, Not(IsEmpty())));
  };
  EXPECT_TRUE(is_bound("plain-0"));
  run_muster({"install", "--crds-only", "--kubeconfig=" + plane.kubeconfig().string()});
  api.create(topology());
  EXPECT_TRUE(is_bound("racked-0"));
}

// Waits until the sandbox has printed it.
std::string kubeconfig_from(sandbox::Process& process) {
  constexpr std::string_view kLead = "export KUBECONFIG=";
  process.wait_until([&] { return process.log().find(kLead) != std::string::npos; });
  std::string kubeconfig = process.log().substr(process.log().find(kLead) + kLead.size());
  kubeconfig.pop_back();
  return kubeconfig;
}

TEST_F(Commands, ASandboxOfThreeClustersRunsAGangInEachWorker) {
  const sandbox::TemporaryFolder folder;
  sandbox::Process process({MUSTER_BINARY, "sandbox", "--clusters", "3", "--blocks=1", "--racks=1"},
                           folder.path() / "output");
  Api api(http::find_api_server({.kubeconfig = kubeconfig_from(process)}));
  for (int job = 0; job < 2; ++job)
    api.create(formats::read_file(MUSTER_SOURCE "/examples/fleet-job.yaml"));
  EXPECT_TRUE(
      eventually([&] { return api.list(kJob); }, Each(has_field({"status", "ready"}, "4"))));
  process.signal(SIGINT);
  EXPECT_EQ(process.wait(), 0);
}

TEST_F(Commands, SandboxRunsTheExamplesAndLeavesNothingBehind) {
  const sandbox::TemporaryFolder folder;
  sandbox::Process process({MUSTER_BINARY, "sandbox", "--blocks=1"}, folder.path() / "output");
  const std::string kubeconfig = kubeconfig_from(process);

  Api api(http::find_api_server({.kubeconfig = kubeconfig}));
  api.create(formats::read_file(MUSTER_SOURCE "/examples/train.yaml"));
  EXPECT_TRUE(
      eventually([&] { return api.get(kJob, "train"); }, has_field({"status", "ready"}, "4")));
  api.create(formats::read_file(MUSTER_SOURCE "/examples/fractions.yaml"));
  EXPECT_TRUE(
      eventually([&] { return api.get(kJob, "halves"); }, has_field({"status", "ready"}, "4")));

  process.signal(SIGINT);
  EXPECT_EQ(process.wait(), 0);
  EXPECT_FALSE(std::filesystem::exists(std::filesystem::path(kubeconfig).parent_path()));
  EXPECT_EQ(api.client().call({"POST", "/version"}).status, 0) << "the API server still runs";
}

}  // namespace
}  // namespace muster::test
