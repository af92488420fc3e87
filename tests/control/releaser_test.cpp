#include <gmock/gmock.h>

#include "control/harness.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using control::Evict;
using control::SetSuspended;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;
using testing::SizeIs;

class Releaser : public ControlTest {
 protected:
  // Leaves a gang of two on one node, a moment before its timeout.
  void break_gang(const std::string& manifests) {
    create(rack("b0-r0", 2) + manifests);
    settle<Evict>();
    cluster.perform({.object = dialects::NodeObject{{.name = "b0-r0-n0"}}, .deletes = true});
    cluster.erase_pod("default/train-0");
    settle<Evict>();
    pass(5min - 1ms);
  }
};

TEST_F(Releaser, SuspendsAJobAndResumesItWhenItsPodsAreGone) {
  break_gang(indexed_job({.name = "train", .pods = 2}));
  EXPECT_THAT(settle<SetSuspended>(), IsEmpty());
  pass(1ms);
  EXPECT_THAT(settle<SetSuspended>(), ElementsAre(Field(&SetSuspended::released, true),
                                                  Field(&SetSuspended::released, false)));
  EXPECT_TRUE(cluster.pod("default/train-1")->metadata.deleting);
}

TEST_F(Releaser, DeletesBarePodsAndTriesAgainWhenThatFails) {
  break_gang(pod_group({.name = "train", .pods = 2}));
  pass(1ms);
  const runtime::Errand eviction = turn().at(0);
  EXPECT_EQ(std::get<Evict>(eviction.write.action).object.name, "train-1");
  answer(eviction, control::Outcome::Kind::Unknown);
  EXPECT_THAT(settle<Evict>(), IsEmpty());
  pass(2s);
  EXPECT_THAT(settle<Evict>(), SizeIs(1));
}

TEST_F(Releaser, ResumesOnlyWhatMusterSuspendedEvenInAnEarlierLife) {
  const auto suspended = [](const std::string& name, const std::string& annotations) {
    return "---\n{kind: Job, metadata: {name: " + name + ", annotations: {" + annotations +
           "}}, spec: {suspend: true, template: {spec: {schedulerName: muster, containers: "
           "[{}]}}}}\n";
  };
  create(suspended("ours", "muster.dev/released: earlier") + suspended("theirs", ""));
  settle<SetSuspended>();
  EXPECT_FALSE(cluster.job("default/ours")->suspended);
  EXPECT_TRUE(cluster.job("default/theirs")->suspended);
}

}  // namespace
}  // namespace muster::test
