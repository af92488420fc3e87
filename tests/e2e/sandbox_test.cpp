#include <filesystem>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include "harness/fixtures.h"
#include "support/manifests.h"

namespace muster::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;

constexpr sandbox::GpuCluster kOneNode{.blocks = 1, .racks_per_block = 1, .nodes_per_rack = 1};

std::string gpu_pod(std::string_view name, int gpus, std::string_view node = "b0-r0-n0") {
  return fmt::format(R"(
apiVersion: v1
kind: Pod
metadata: {{name: {}}}
spec:
  nodeName: {}
  containers: [{{name: main, image: none, resources: {{limits: {{nvidia.com/gpu: {}}}}}}}]
)",
                     name, node, gpus);
}

class Sandbox : public SandboxTest {
 protected:
  std::string status(std::string_view pod, std::string_view field) {
    return api().get(kPod, pod)["status"][field].text();
  }

  [[nodiscard]] AssertionResult reaches(const std::string& pod, const std::string& phase) {
    return becomes(kPod, pod, has_field({"status", "phase"}, phase));
  }
};

TEST_F(Sandbox, HasLabelledGpuNodesAndTheirTopology) {
  start({.controllers = false});
  EXPECT_EQ(api().list(kNode, "pool=gpu").size(), 16);
  std::vector<std::string> rack;
  for (const Object& node : api().list(kNode, "example.com/block=b1,example.com/rack=r0")) {
    rack.push_back(node.name());
    EXPECT_EQ(node["metadata"]["labels"]["kubernetes.io/hostname"].text(), node.name());
    EXPECT_EQ(node["status"]["allocatable"]["nvidia.com/gpu"].integer(), 8);
    EXPECT_FALSE(node["spec"]["taints"]);
  }
  EXPECT_THAT(rack, ElementsAre("b1-r0-n0", "b1-r0-n1", "b1-r0-n2", "b1-r0-n3"));
}

TEST_F(Sandbox, KubeletsStartRejectFinishAndDeletePods) {
  start({.cluster = kOneNode, .controllers = false});
  api().create(gpu_pod("first", 6));
  ASSERT_TRUE(reaches("first", "Running"));
  EXPECT_EQ(sandbox().kubelets().rejections(), 0);

  api().create(gpu_pod("excess", 3));
  ASSERT_TRUE(reaches("excess", "Failed"));
  EXPECT_EQ(status("excess", "reason"), "UnexpectedAdmissionError");

  api().patch(kPod, "first", "metadata: {annotations: {muster.dev/runs-for: 1s}}");
  ASSERT_TRUE(reaches("first", "Succeeded"));
  api().create(gpu_pod("after-finish", 8));
  ASSERT_TRUE(reaches("after-finish", "Running"));

  api().remove(kPod, "after-finish");
  ASSERT_TRUE(becomes(kPod, "after-finish", Not(exists())));
  api().create(gpu_pod("after-delete", 8));
  ASSERT_TRUE(reaches("after-delete", "Running"));
  EXPECT_EQ(sandbox().kubelets().rejections(), 1);
}

TEST_F(Sandbox, AJobsAnnotationKeepsItsPodsFromStartingUntilItIsRemoved) {
  start({.cluster = kOneNode});
  api().create(indexed_job({.name = "train",
                            .spec = "nodeName: b0-r0-n0",
                            .own_annotations = "muster.dev/cannot-start: ErrImagePull"}));
  const auto pods = [&] { return api().list(kPod); };
  ASSERT_TRUE(eventually(pods, ElementsAre(has_field({"status", "containerStatuses"},
                                                     testing::HasSubstr("ErrImagePull")))));
  api().patch(kJob, "train", "metadata: {annotations: {muster.dev/cannot-start: null}}");
  EXPECT_TRUE(eventually(pods, ElementsAre(has_field({"status", "phase"}, "Running"))));
}

TEST_F(Sandbox, APodWaitsForItsNodeToExist) {
  start({.cluster = kOneNode, .controllers = false});
  api().create(gpu_pod("early", 1, "late"));
  // Pods are seen in order, so once this one runs the kubelets have passed over the other.
  api().create(gpu_pod("marker", 1));
  ASSERT_TRUE(reaches("marker", "Running"));
  EXPECT_EQ(status("early", "phase"), "Pending");

  api().create(R"({apiVersion: v1, kind: Node, metadata: {name: late},
                   status: {allocatable: {pods: 1, nvidia.com/gpu: 1}}})");
  EXPECT_TRUE(reaches("early", "Running"));
}

TEST_F(Sandbox, AJobRunsUnderKubeSchedulerAndIsCollected) {
  start({.cluster = kOneNode});
  sandbox().control_plane().start_kube_scheduler();
  api().create(R"(
apiVersion: batch/v1
kind: Job
metadata: {name: train, annotations: {muster.dev/runs-for: 1s}}
spec:
  completions: 3
  parallelism: 3
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 4}}}]
)");
  ASSERT_TRUE(becomes(kJob, "train", has_field({"status", "succeeded"}, "3")));
  EXPECT_EQ(sandbox().kubelets().rejections(), 0);

  api().remove(kJob, "train");
  EXPECT_TRUE(eventually([&] { return api().list(kPod); }, IsEmpty()));
  EXPECT_NO_THROW(sandbox().require_running());
}

TEST_F(Sandbox, KubeletsCarryOnAfterTheApiServerRestarts) {
  start({.cluster = kOneNode, .controllers = false});
  api().create(gpu_pod("lasting", 4));
  api().create(gpu_pod("brief", 4));
  ASSERT_TRUE(reaches("brief", "Running"));
  api().patch(kPod, "brief", "metadata: {annotations: {muster.dev/runs-for: 1s}}");
  sandbox().control_plane().stop_api_server();
  sandbox().control_plane().start_api_server();

  ASSERT_TRUE(reaches("brief", "Succeeded"));
  api().create(gpu_pod("excess", 5));
  api().create(gpu_pod("fitting", 4));
  EXPECT_TRUE(reaches("excess", "Failed"));
  EXPECT_TRUE(reaches("fitting", "Running"));
}

// A suite of its own, since a shared control plane would be a child process too.
using LoneSandbox = NeedsControlPlane;

TEST_F(LoneSandbox, IsPrivateAndLeavesNothingBehind) {
  fs::path folder;
  {
    sandbox::Sandbox running({.cluster = kOneNode});
    folder = running.control_plane().folder().path();
    EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), 0) << "it has no child processes";
  }
  EXPECT_FALSE(fs::exists(folder));
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "a child process remains";
}

}  // namespace
}  // namespace muster::test
