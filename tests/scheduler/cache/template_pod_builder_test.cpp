#include <optional>
#include <string>

#include <gmock/gmock.h>

#include "scheduler/cache/cache_fixture.h"

namespace muster::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class TemplatePodTest : public CacheTest {
 protected:
  TemplatePodTest() {
    cache.write_feedback().dry_runs().enable();
    apply(node_and_queue());
  }

  // Answers each due dry run with a pod that has these limits. Returns how many there were.
  int answer_dry_runs(const std::string& limits) {
    const auto admitted = std::get<dialects::Job>(
        decode_manifests(JobManifest{.name = "admitted", .limits = limits}.yaml()).at(0));
    int count = 0;
    while (const auto request = cache.write_feedback().dry_runs().take_due(now)) {
      cache.write_feedback().record_dry_run(request->key, {.admitted = &admitted.pods}, now);
      ++count;
    }
    flush();
    return count;
  }

  const Resources& requests() const { return entry("train").template_pod->shape().requests; }
  const std::vector<std::string>& waived() const {
    return workload("train")->queue_binding->waived;
  }

  const std::string with_sidecar = "nvidia.com/gpu: 1, cpu: 1";
};

TEST_F(TemplatePodTest, WhatWasInjectedIsNotWaivedForALaterJobThatAsksForIt) {
  apply(JobManifest{.name = "train", .uid = "first"}.yaml());
  answer_dry_runs(with_sidecar);
  EXPECT_THAT(waived(), ElementsAre("cpu"));

  apply(
      JobManifest{.name = "train", .uid = "second", .limits = "nvidia.com/gpu: 1, cpu: 64"}.yaml());
  EXPECT_THAT(waived(), IsEmpty());
}

TEST_F(TemplatePodTest, AnAdmittedJobKeepsItsWaiverWhenTheWebhookGoes) {
  const JobManifest job{.name = "train"};
  apply(job.yaml());
  answer_dry_runs(with_sidecar);
  apply(job.admission());

  cache.write_feedback().dry_runs().expire();
  ASSERT_EQ(answer_dry_runs(job.limits), 1);
  EXPECT_EQ(requests()["cpu"], 0);
  EXPECT_THAT(waived(), ElementsAre("cpu"));
}

TEST_F(TemplatePodTest, AFlavorsSelectorCausesNoSecondDryRun) {
  apply(JobManifest{.name = "train", .uid = "first"}.yaml());
  answer_dry_runs(with_sidecar);
  JobManifest job{.name = "train", .uid = "second"};
  apply(job.yaml());

  job.spec = "nodeSelector: {example.com/rack: r0}";
  apply(job.yaml() + job.admission());
  EXPECT_EQ(answer_dry_runs(job.limits), 0);
  EXPECT_EQ(requests()["cpu"], 1000);
}

// A standby, or a leader whose watch was down, sees the second Job only once it is admitted.
TEST_F(TemplatePodTest, AJobThatIsFirstSeenAdmittedDoesNotInheritItsNamesakesDryRun) {
  apply(JobManifest{.name = "train", .uid = "first"}.yaml());
  answer_dry_runs(with_sidecar);

  const JobManifest second{.name = "train", .uid = "second", .limits = "nvidia.com/gpu: 2"};
  apply(second.yaml() + second.admission());
  EXPECT_EQ(requests()["cpu"], 0);
  EXPECT_THAT(waived(), IsEmpty());
  EXPECT_EQ(answer_dry_runs(second.limits), 1);
}

}  // namespace
}  // namespace muster::test
