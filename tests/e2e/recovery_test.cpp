// Drains and bad nodes, with the real Job controller.
#include "e2e/cluster_test.h"
#include "harness/command.h"

namespace muster::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Recovery : public ClusterTest {};

TEST_F(Recovery, AGangOutlivesTheDrainOfMoreNodesThanItHasRetries) {
  start({.cluster = {.blocks = 1, .racks_per_block = 2, .nodes_per_rack = 8}});
  sandbox().start_scheduler({"--leader-elect=false"});
  api().create(indexed_job({.name = "train", .pods = 8, .annotations = kRequireRack}));
  ASSERT_TRUE(binds("train", 8));
  const std::set<std::string> first = racks_of("train");
  for (const std::string& node : nodes_of("train"))
    api().patch(kNode, node, "spec: {unschedulable: true}");
  for (const Object& pod : live_pods("train")) {
    api().client().call({"POST", api().path(kPod, pod.name()) + "/eviction",
                         fmt::format(R"({{"apiVersion": "policy/v1", "kind": "Eviction", )"
                                     R"("metadata": {{"name": "{}"}}}})",
                                     pod.name())});
  }
  ASSERT_TRUE(binds("train", 8));
  EXPECT_NE(racks_of("train"), first);
}

TEST_F(Recovery, ANodeThatIsSetAsideGetsAnEventAndACommandBringsItBack) {
  start({.cluster = {.blocks = 1, .racks_per_block = 1, .nodes_per_rack = 2}});
  sandbox().start_scheduler({"--leader-elect=false"});
  const std::string on_first =
      "schedulerName: muster, nodeSelector: {kubernetes.io/hostname: b0-r0-n0}";
  api().create(lone_pods({.name = "refused", .pods = 3, .gpus = 1, .spec = on_first}));
  ASSERT_TRUE(binds("refused", 3));
  for (const Object& pod : live_pods("refused"))
    api().patch_status(kPod, pod.name(),
                       "status: {phase: Failed, reason: UnexpectedAdmissionError}");
  ASSERT_TRUE(eventually([&] { return events("SetAside"); },
                         ElementsAre(HasSubstr("`muster resume node/b0-r0-n0`"))));
  api().create(lone_pods({.name = "next", .spec = on_first}));
  ASSERT_TRUE(waits_saying("next", "1 is set aside"));

  const auto resume = [&](const std::string& node) {
    return run_muster({"resume", node, "--kubeconfig", sandbox().control_plane().kubeconfig()})
        .output;
  };
  EXPECT_EQ(resume("node/b0-r0-n0"), "node/b0-r0-n0 resumed\n");
  EXPECT_TRUE(binds("next", 1));
  EXPECT_EQ(resume("Node/b0-r0-n1"), "node/b0-r0-n1 is not set aside\n");
}

}  // namespace
}  // namespace muster::test
