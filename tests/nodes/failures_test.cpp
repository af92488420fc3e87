// Muster on real nodes that die.
#include "nodes/fixture.h"

namespace muster::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Not;
using testing::SizeIs;

class RealFailures : public RealNodesTest {};

TEST_F(RealFailures, AGangIsWholeOnASpareAfterItsNodeDies) {
  start({.timings = Timings::Quick});
  start_scheduler();
  api().create(shell_job({.name = "train", .pods = 2, .spec = kLeavesDeadNodeAtOnce}));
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

}  // namespace
}  // namespace muster::test
