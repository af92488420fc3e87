#include <gmock/gmock.h>

#include "dialects/core/pod.h"
#include "formats/documents.h"

namespace muster::dialects {
namespace {

Pod bound_pod(const std::string& status, const std::string& metadata = {}) {
  Pod pod;
  formats::read_documents(
      "metadata: {name: a, " + metadata +
          "}\nspec: {nodeName: a, containers: [{name: main}]}\nstatus: {" + status + '}',
      "test", [&](const formats::Value& value, const auto&) { pod = decode_pod(value); });
  return pod;
}

std::string success_at(const std::string& second) {
  return "phase: Succeeded, containerStatuses: [{state: {terminated: {exitCode: 0, finishedAt: "
         "'2027-01-01T00:00:" +
         second + "Z'}}}]";
}

TEST(PodStatus, TellsAPodThatWasStoppedFromOneThatWasDeletedAfterItsEnd) {
  const std::string at_20 =
      "deletionTimestamp: '2027-01-01T00:00:20Z', deletionGracePeriodSeconds: ";
  EXPECT_FALSE(bound_pod(success_at("10")).told_to_stop);
  EXPECT_FALSE(bound_pod(success_at("10"), at_20 + "0").told_to_stop);
  EXPECT_TRUE(bound_pod(success_at("10"), at_20 + "15").told_to_stop);
  EXPECT_TRUE(bound_pod(success_at("21"), at_20 + "0").told_to_stop);

  const std::string evicted_at_15 =
      ", conditions: [{type: DisruptionTarget, status: 'True', lastTransitionTime: "
      "'2027-01-01T00:00:15Z'}]";
  EXPECT_FALSE(bound_pod(success_at("10") + evicted_at_15, at_20 + "0").told_to_stop);
  EXPECT_TRUE(bound_pod(success_at("15") + evicted_at_15, at_20 + "0").told_to_stop);
  EXPECT_TRUE(bound_pod(success_at("10") + ", conditions: [{type: DisruptionTarget, status: "
                                           "'True', reason: TerminationByKubelet}]")
                  .told_to_stop);
}

TEST(PodStatus, IsReadyBesideAHelperThatHasFinishedButNotOneThatHasFailed) {
  const auto with_helper = [](const std::string& code, const std::string& ready) {
    return bound_pod("phase: Running, containerStatuses: [{ready: " + ready +
                     "}, {state: {terminated: {exitCode: " + code + "}}}]");
  };
  EXPECT_TRUE(with_helper("0", "true").ready);
  EXPECT_FALSE(with_helper("1", "true").ready);
  EXPECT_FALSE(with_helper("0", "false").ready);
}

TEST(PodStatus, IsNotDelayedWhileAnInitContainerWorks) {
  const auto pending = [](const std::string& init, const std::string& main) {
    return bound_pod("startTime: '2027-01-01T00:00:00Z', initContainerStatuses: [{state: " + init +
                     "}], containerStatuses: [{state: {waiting: {reason: " + main + "}}}]");
  };
  EXPECT_FALSE(pending("{running: {}}", "PodInitializing").start_delay);
  EXPECT_EQ(pending("{waiting: {reason: PodInitializing}}", "PodInitializing").start_delay->reason,
            "PodInitializing");
  EXPECT_EQ(
      *pending("{terminated: {finishedAt: '2027-01-01T01:00:00Z'}}", "ErrImagePull").start_delay,
      (StartDelay{"ErrImagePull", "", *parse_time("2027-01-01T01:00:00Z")}));
}

TEST(PodStatus, TellsAFailureOfTheNodeFromOneOfThePod) {
  const auto failed = [](const std::string& rest) { return bound_pod("phase: Failed, " + rest); };
  EXPECT_FALSE(failed("containerStatuses: [{state: {terminated: {exitCode: 255}}}]").disrupted);
  EXPECT_TRUE(failed("containerStatuses: [{state: {terminated: {exitCode: 255, reason: Unknown}}}]")
                  .disrupted);
  EXPECT_TRUE(
      failed(
          "containerStatuses: [{allocatedResourcesStatus: [{resources: [{health: Unhealthy}]}]}]")
          .disrupted);
  EXPECT_FALSE(failed("reason: Evicted, conditions: [{type: DisruptionTarget, status: 'True', "
                      "reason: TerminationByKubelet}]")
                   .disrupted);
}

}  // namespace
}  // namespace muster::dialects
