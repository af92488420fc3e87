// Muster on real nodes that die.
#include "nodes/fixture.h"

namespace muster::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Not;
using testing::SizeIs;

constexpr const char* kHasPolicy =
    "podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}";

class RealFailures : public RealNodesTest {};

// Kubernetes would take five minutes, which is longer than any wait here.
TEST_F(RealFailures, AGangIsWholeOnASpareAfterItsNodeDies) {
  start({.timings = Timings::Quick});
  start_scheduler({"--node-failure-timeout=2s"});
  api().create(shell_job({.name = "train", .pods = 2, .job_spec = "backoffLimit: 0"}));
  ASSERT_TRUE(runs("train", 2));

  const std::string dead = *nodes_running("train").begin();
  node(dead).power_off();
  ASSERT_TRUE(runs_on("train", AllOf(SizeIs(2), Not(Contains(dead)))));
  EXPECT_THAT(nodes_bound("train"), Contains(dead)) << "only its kubelet can end the old pod";

  node(dead).power_on();
  ASSERT_TRUE(eventually([&] { return nodes_bound("train"); }, Not(Contains(dead))));
  api().create(shell_pod({.name = "next"}));
  EXPECT_TRUE(runs_on("next", testing::ElementsAre(dead)));
}

TEST_F(RealFailures, AGangThatWaitsForAPodOnADeadNodeHoldsNoGpusAndSaysWhatFreesIt) {
  start({.timings = Timings::Quick});
  start_scheduler({"--node-failure-timeout=2s"});
  api().create(shell_job({.name = "train", .pods = 2, .job_spec = kHasPolicy}));
  ASSERT_TRUE(runs("train", 2));

  const std::string dead = *nodes_running("train").begin();
  node(dead).power_off();
  ASSERT_TRUE(eventually([&] { return nodes_bound("train"); }, testing::ElementsAre(dead)));
  ASSERT_TRUE(is_explained(
      "train",
      "kubectl taint node " + dead + " node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"));

  api().patch(kNode, dead,
              "spec: {taints: [{key: node.kubernetes.io/out-of-service, value: nodeshutdown, "
              "effect: NoExecute}]}");
  EXPECT_TRUE(runs_on("train", AllOf(SizeIs(2), Not(Contains(dead)))));
  api().patch(kNode, dead, "spec: {taints: []}");
}

TEST_F(RealFailures, APodThatIsEndedByForceIsReplacedThoughItsJobHasAPolicy) {
  start({.timings = Timings::Quick});
  start_scheduler({"--node-failure-timeout=2s", "--force-delete-after=1s"});
  api().create(shell_job({.name = "train",
                          .pods = 2,
                          .spec = "terminationGracePeriodSeconds: 1",
                          .job_spec = kHasPolicy}));
  ASSERT_TRUE(runs("train", 2));

  const std::string dead = *nodes_running("train").begin();
  node(dead).power_off();
  ASSERT_TRUE(runs_on("train", AllOf(SizeIs(2), Not(Contains(dead)))));
  EXPECT_THAT(nodes_bound("train"), SizeIs(2));
}

}  // namespace
}  // namespace muster::test
