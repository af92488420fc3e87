#include "e2e/cluster_test.h"

namespace muster::test {
namespace {

// Kueue's annotations on a group of bare pods, and its default priority, as its Workload shows
// them.
class PodGroupTerms : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    start({.cluster = {.blocks = 1, .nodes_per_rack = 2}});
    api().create(gpu_queue("team", 16));
  }
};

TEST_F(PodGroupTerms, AGroupThatMayNotBeRetriedFinishesWhenItsPodsHaveFailed) {
  start_with_webhook();
  api().create(pod_group({.name = "once",
                          .pods = 2,
                          .annotations = "kueue.x-k8s.io/retriable-in-group: 'false'",
                          .queue = "team"}));
  ASSERT_TRUE(binds("once", 2));
  for (const char* pod : {"once-0", "once-1"}) {
    ASSERT_TRUE(becomes(kPod, pod, has_field({"status", "phase"}, "Running")));
    api().patch_status(kPod, pod, "status: {phase: Failed}");
  }
  EXPECT_TRUE(becomes(kWorkload, "once", has_condition("Finished", "reason", "Failed")));
}

TEST_F(PodGroupTerms, TheFirstPodOfAFastGroupIsAdmittedForAllAtTheDefaultPriority) {
  api().create(
      "{apiVersion: kueue.x-k8s.io/v1beta2, kind: WorkloadPriorityClass, metadata: {name: "
      "default}, "
      "value: 50}");
  start_with_webhook();
  const std::string pods =
      pod_group({.name = "fast",
                 .pods = 2,
                 .annotations = "kueue.x-k8s.io/pod-group-fast-admission: 'true'",
                 .queue = "team"});
  const size_t second = pods.rfind("---");
  api().create(pods.substr(0, second));
  ASSERT_TRUE(binds("fast", 1));
  const Object workload = api().get(kWorkload, "fast");
  EXPECT_EQ(workload["spec"]["podSets"].items().at(0)["count"].integer(), 2);
  EXPECT_EQ(workload["spec"]["priority"].integer(), 50);
  EXPECT_EQ(workload["spec"]["priorityClassRef"]["name"].text(), "default");
  api().create(pods.substr(second));
  EXPECT_TRUE(binds("fast", 2));
}

}  // namespace
}  // namespace muster::test
