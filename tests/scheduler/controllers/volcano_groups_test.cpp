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

}  // namespace
}  // namespace muster::test
