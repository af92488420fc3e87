#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "e2e/cluster_test.h"
#include "harness/command.h"
#include "tools/sandbox/programs.h"

namespace muster::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const Kind kTopology{"kueue.x-k8s.io/v1beta2", "Topology"};

class Discovery : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    start({.cluster = {.blocks = 1, .racks_per_block = 1, .nodes_per_rack = 3}});
    api().remove(kTopology, "network");
  }

  std::string kubeconfig() {
    return "--kubeconfig=" + sandbox().control_plane().kubeconfig().string();
  }
  std::string nearest(const std::string& node) {
    return api().get(kNode, node)["metadata"]["labels"]["muster.dev/network-tier-0"].text();
  }

  Result discover_switch(const std::string& name, const std::string& protocol) {
    const sandbox::TemporaryFolder folder;
    const std::filesystem::path programs = sandbox::find_program("lldpd").parent_path();
    return run_program(
        {"/usr/bin/env", fmt::format("PATH={}:/usr/sbin:/usr/bin:/sbin:/bin", programs.string()),
         "LD_LIBRARY_PATH=" + programs.string(), "unshare", "--mount", "--pid", "--fork",
         "--kill-child", std::string(MUSTER_SOURCE) + "/tests/e2e/lldp_network.sh", folder.path(),
         name, protocol, "env", "ASAN_OPTIONS=detect_leaks=0", MUSTER_BINARY, "discover",
         "--lldp=b0-r0-n0", "--apply", kubeconfig()});
  }
};

TEST_F(Discovery, CloudLabelsNeedNoTopologyAndANodeThatMovesIsFollowed) {
  const auto move = [&](int node, const char* block) {
    api().patch(
        kNode, fmt::format("b0-r0-n{}", node),
        fmt::format("metadata: {{labels: {{cloud.google.com/gce-topology-block: {}}}}}", block));
  };
  move(0, "a");
  move(1, "b");
  move(2, "c");
  sandbox().start_scheduler();
  api().create(indexed_job(
      {.name = "train",
       .pods = 2,
       .annotations =
           "kueue.x-k8s.io/podset-required-topology: cloud.google.com/gce-topology-block"}));
  ASSERT_TRUE(waits_saying("train", "needs 2 nodes in one"));
  move(2, "a");
  ASSERT_TRUE(binds("train", 2));
  EXPECT_THAT(nodes_of("train"), testing::UnorderedElementsAre("b0-r0-n0", "b0-r0-n2"));

  EXPECT_EQ(run_muster({"discover", kubeconfig()}).output,
            "Levels: cloud.google.com/gce-topology-block\na: b0-r0-n0 b0-r0-n2\nb: b0-r0-n1\n");
  EXPECT_FALSE(api().get(kTopology, "discovered"));
  EXPECT_THAT(run_muster({"discover", "--apply", kubeconfig()}).output,
              HasSubstr("topology discovered written"));
  EXPECT_THAT(run_muster({"discover", "--apply", kubeconfig()}).output, Not(HasSubstr("written")));
}

TEST_F(Discovery, TheTopologyIsWrittenInTheVersionThatTheClusterServes) {
  const Kind definitions{"apiextensions.k8s.io/v1", "CustomResourceDefinition"};
  const Kind older{"kueue.x-k8s.io/v1beta1", "Topology"};
  api().remove(definitions, "topologies.kueue.x-k8s.io");
  ASSERT_TRUE(becomes(definitions, "topologies.kueue.x-k8s.io", Not(exists())));
  api().create(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: topologies.kueue.x-k8s.io
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names: {kind: Topology, plural: topologies}
  versions:
  - {name: v1beta1, served: true, storage: true,
     schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
)");
  const sandbox::TemporaryFolder folder;
  const auto file = folder.write("topology.conf", "SwitchName=s0 Nodes=b0-r0-n[0-2]\n");
  ASSERT_TRUE(eventually(
      [&] { return run_muster({"discover", "--slurm=" + file.string(), "--apply", kubeconfig()}); },
      has_succeeded()));
  EXPECT_TRUE(api().get(older, "discovered"));
}

TEST_F(Discovery, SlurmsFileIsFollowedAsItChanges) {
  const sandbox::TemporaryFolder folder;
  const auto file = folder.write(
      "topology.conf", "SwitchName=s0 Nodes=b0-r0-n[0-1],other\nSwitchName=s1 Nodes=b0-r0-n2\n");
  const sandbox::Process agent({MUSTER_BINARY, "discover", "--slurm=" + file.string(), "--apply",
                                "--every=1s", kubeconfig()},
                               folder.path() / "log");
  ASSERT_TRUE(becomes(kTopology, "discovered", exists())) << agent.log();
  EXPECT_EQ(nearest("b0-r0-n1"), "s0");
  folder.write("topology.conf", "SwitchName=s1 Nodes=b0-r0-n[0-2]\n");
  EXPECT_TRUE(eventually([&] { return nearest("b0-r0-n1"); }, "s1"));
  EXPECT_THAT(agent.log(), HasSubstr("node other is not in the cluster"));
}

// A suite of its own, since CTest shows a skip only for a whole suite.
using LldpDiscovery = Discovery;

TEST_F(LldpDiscovery, ARealLldpdTellsTheSwitchByLldpOrCdp) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can make network namespaces";
  const Result by_lldp = discover_switch("leaf 7; $(x)", "-l");
  ASSERT_EQ(by_lldp.exit_code, 0) << by_lldp.output;
  EXPECT_THAT(nearest("b0-r0-n0"), testing::StartsWith("leaf7x"));
  const Result by_cdp = discover_switch("cisco", "-llcc");
  ASSERT_EQ(by_cdp.exit_code, 0) << by_cdp.output;
  EXPECT_THAT(nearest("b0-r0-n0"), testing::StartsWith("cisco"));
}

}  // namespace
}  // namespace muster::test
