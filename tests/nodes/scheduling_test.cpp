// Muster on real nodes that stay alive.
#include "nodes/scheduling_fixture.h"

namespace muster::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

TEST_F(RealScheduling, AGangRunsOnDistinctGpusAndOneThatDoesNotFitWaitsWhole) {
  api().create(shell_job({.name = "first", .pods = 4, .gpus = 4}));
  ASSERT_TRUE(runs("first", 4));
  EXPECT_TRUE(eventually([&] { return gpus_seen_by("first"); }, SizeIs(16)));

  // Two of its three pods would fit.
  api().create(shell_job({.name = "second", .pods = 3, .gpus = 4, .script = "exit 0"}));
  ASSERT_TRUE(
      eventually([&] { return api().list(kPod, "app=second"); },
                 AllOf(SizeIs(3), Each(has_condition("PodScheduled", "reason", "Unschedulable")))));
  EXPECT_TRUE(is_explained("second", "has room for 2"));
  EXPECT_THAT(nodes_bound("second"), IsEmpty());

  api().remove(kJob, "first");
  EXPECT_TRUE(becomes(kJob, "second", has_condition("Complete", "status", "True")));
  EXPECT_THAT(api().get(kJob, "second"), has_field({"status", "failed"}, ""));
}

TEST_F(RealScheduling, AnUrgentGangTakesTheGpusOfALowerOneWhichThenRunsAgain) {
  api().create(kUrgentClass);
  api().create(shell_job({.name = "low", .pods = 2}));
  ASSERT_TRUE(runs("low", 2));

  api().create(shell_job({.name = "high", .pods = 2, .spec = "priorityClassName: urgent"}));
  ASSERT_TRUE(runs("high", 2));
  EXPECT_THAT(nodes_running("low"), IsEmpty());
  // A kubelet would have rejected a pod that was bound before its victim had ended.
  EXPECT_THAT(api().list(kPod, "app=high"), SizeIs(2));

  api().remove(kJob, "high");
  EXPECT_TRUE(runs("low", 2));
}

TEST_F(RealScheduling, AGangIsWholeElsewhereAfterADrainThoughItsPodExitsWithZero) {
  api().create(shell_job({.name = "train", .pods = 2, .exit_code_on_stop = 0}));
  ASSERT_TRUE(runs("train", 2));
  const std::string drained = *nodes_running("train").begin();
  drain(drained);
  ASSERT_TRUE(runs_on("train", AllOf(SizeIs(2), Not(Contains(drained)))));
  EXPECT_TRUE(eventually([&] { return nodes_bound("train"); }, Not(Contains(drained))));
}

TEST_F(RealScheduling, AnUnhealthyGpuIsGivenToNobodyUntilItRecovers) {
  node("b0-r0-n0").break_gpus({3});
  ASSERT_TRUE(comes_to_offer("b0-r0-n0", "7"));
  // The DRA driver offers two more.
  ASSERT_TRUE(eventually([&] { return muster({"get", "nodes"}).output; },
                         testing::ContainsRegex("b0-r0-n0 .* 9 ")));

  api().create(shell_job({.name = "whole-nodes", .pods = 3}));
  ASSERT_TRUE(is_explained("whole-nodes", "too little nvidia.com/gpu"));
  EXPECT_THAT(nodes_bound("whole-nodes"), IsEmpty());

  api().create(shell_pod(
      {.name = "rest", .gpus = 7, .spec = "nodeSelector: {kubernetes.io/hostname: b0-r0-n0}"}));
  ASSERT_TRUE(prints("rest", "gpu0 gpu1 gpu2 gpu4 gpu5 gpu6 gpu7\n"));

  api().remove(kPod, "rest");
  node("b0-r0-n0").break_gpus({});
  EXPECT_TRUE(runs("whole-nodes", 3));
}

TEST_F(RealScheduling, AMemberLeavesANodeOnWhichOneOfItsGpusBreaks) {
  api().create(shell_job({.name = "train", .pods = 2, .job_spec = "backoffLimit: 1"}));
  ASSERT_TRUE(runs("train", 2));
  const std::string sick = *nodes_running("train").begin();
  node(sick).break_gpus({5});
  ASSERT_TRUE(runs_on("train", AllOf(SizeIs(2), Not(Contains(sick)))));
  EXPECT_THAT(api().get(kJob, "train"), has_field({"status", "failed"}, ""));
}

TEST_F(RealScheduling, AGangRunsOnThroughARestartOfAKubelet) {
  api().create(shell_job({.name = "train",
                          .pods = 2,
                          .gpus = 4,
                          .spec = "nodeSelector: {kubernetes.io/hostname: b0-r0-n1}"}));
  ASSERT_TRUE(runs("train", 2));
  const std::vector<Object> before = running_pods("train");

  const auto boots = [&] {
    return api().client().require(
        {.path = "/api/v1/events?fieldSelector=reason=Starting,involvedObject.name=b0-r0-n1"});
  };
  const size_t known = Object(boots())["items"].items().size();
  node("b0-r0-n1").restart_kubelet();
  ASSERT_TRUE(
      eventually([&] { return Object(boots())["items"].items().size(); }, testing::Gt(known)));

  // Once the new kubelet runs a pod, it has dealt with those that it found.
  api().create(shell_pod(
      {.name = "later", .gpus = 0, .spec = "nodeSelector: {kubernetes.io/hostname: b0-r0-n1}"}));
  ASSERT_TRUE(runs("later", 1));
  ASSERT_TRUE(comes_to_offer("b0-r0-n1", "8"));
  EXPECT_THAT(running_pods("train"),
              ElementsAre(testing::Property(&Object::name, before[0].name()),
                          testing::Property(&Object::name, before[1].name())));
}

}  // namespace
}  // namespace muster::test
