#include <gmock/gmock.h>

#include "scheduler/controllers/harness.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using dialects::CreatePlaceholder;
using testing::ElementsAre;
using testing::SizeIs;

class Placeholders : public testing::Test, public Harness {
 protected:
  Placeholders() : Harness({.settings = {.autoscaling = {.has_other_autoscaler = true}}}) {
    create("{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: gpu}}\n" +
           gpu_queue("team", 32));
  }

  // Two Jobs of two pods.
  void create_job_set(const std::string& annotations, const std::string& spec) {
    create(R"(
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: tiles, labels: {kueue.x-k8s.io/queue-name: team}, annotations: {)" +
           annotations + R"(}}
spec:
  replicatedJobs:
  - name: slice
    replicas: 2
    template:
      spec:
        parallelism: 2
        completions: 2
        template:
          spec: {containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 1}}}], )" +
           spec + "}");
  }

  static std::set<std::string> groups_of(const std::vector<CreatePlaceholder>& placeholders) {
    std::set<std::string> groups;
    for (const CreatePlaceholder& one : placeholders) groups.insert(one.group);
    return groups;
  }
};

TEST_F(Placeholders, AJobThatCanDoWithFewerPodsGetsAsManyAsItHasQuotaFor) {
  create(indexed_job({.name = "part",
                      .pods = 9,
                      .queue = "team",
                      .own_annotations = "kueue.x-k8s.io/job-min-parallelism: '2'"}));
  EXPECT_THAT(play<CreatePlaceholder>(5s), SizeIs(4));
}

TEST_F(Placeholders, ThoseOfExclusiveJobsKeepApart) {
  create_job_set("alpha.jobset.sigs.k8s.io/exclusive-topology: pool", "");
  const std::vector<CreatePlaceholder> made = play<CreatePlaceholder>(5s);
  ASSERT_THAT(made, SizeIs(4));
  EXPECT_THAT(made[0].apart_by, ElementsAre("pool"));
  EXPECT_THAT(groups_of(made), SizeIs(2));
}

TEST_F(Placeholders, AnAntiAffinityOnTheOperatorsLabelHoldsForThemAndForThePlan) {
  create(rack("b0-r0", 1));
  create_job_set("",
                 "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                 "[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: "
                 "{jobset.sigs.k8s.io/jobset-name: tiles}}}]}}");
  const std::vector<CreatePlaceholder> made = play<CreatePlaceholder>(5s);
  ASSERT_THAT(made, SizeIs(4));
  EXPECT_THAT(made[0].apart_by, ElementsAre("kubernetes.io/hostname"));
  EXPECT_THAT(groups_of(made), SizeIs(4));
}

}  // namespace
}  // namespace muster::test
