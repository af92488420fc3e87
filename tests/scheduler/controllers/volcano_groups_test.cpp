#include <gmock/gmock.h>

#include "scheduler/controllers/harness.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;

TEST(VolcanoGroups, OneIsNotInqueueBeforeItsOwnerHasHadTimeToAppear) {
  Harness harness({.settings = {.other_names = {"volcano"}}});
  harness.create(R"(
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: torch
  ownerReferences: [{apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: torch, uid: u, controller: true}]
spec: {minMember: 4}
)");
  const auto last_phase = [&](Duration time) {
    const std::vector writes = harness.play<dialects::SetGroupStatus>(time);
    return writes.empty() ? "" : writes.back().status.phase;
  };
  EXPECT_EQ(last_phase(30s), "Pending");
  EXPECT_EQ(last_phase(1min), "Inqueue");
}

TEST(VolcanoGroups, TheFirstStatusOfAQueueCountsTheGroupsOfAnEarlierRun) {
  Harness harness({.settings = {.other_names = {"volcano"}}});
  harness.create(R"(
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: research}
spec: {weight: 1}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: torch}
spec: {minMember: 4, queue: research}
status: {phase: Inqueue}
)");
  std::vector<std::string> statuses;
  for (const auto& write : harness.play<dialects::volcano::SetVolcanoQueueStatus>(10s)) {
    if (write.object.name == "research") statuses.push_back(write.json);
  }
  EXPECT_THAT(statuses, testing::ElementsAre(testing::HasSubstr(R"("inqueue":1)")));
}

}  // namespace
}  // namespace muster::test
