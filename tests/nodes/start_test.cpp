// Muster and containers that do not start, or do not all last.
#include <fmt/format.h>

#include "nodes/fixture.h"
#include "support/manifests.h"

namespace muster::test {
namespace {

class RealStarts : public RealNodesTest {};

TEST_F(RealStarts, AGangWhoseImageCannotBePulledSaysSoAndGivesItsGpusBack) {
  start({.nodes = {"b0-r0-n0"}});
  start_scheduler({"--gang-timeout=5s"});
  api().create(shell_job({.name = "typo", .pods = 2, .gpus = 4, .image = "localhost/absent:1"}));
  ASSERT_TRUE(is_explained("typo", "cannot start on b0-r0-n0: "));
  api().create(shell_pod({.name = "next"}));
  ASSERT_TRUE(runs("next", 1));
  EXPECT_TRUE(is_explained("typo", "Image"));
}

TEST_F(RealStarts, AGangWhoseHelperHasFinishedIsReady) {
  start({.nodes = {"b0-r0-n0"}});
  start_scheduler();
  api().create(gpu_queue("team", 8) + fmt::format(R"(---
apiVersion: batch/v1
kind: Job
metadata: {{name: train, labels: {{kueue.x-k8s.io/queue-name: team}}}}
spec:
  suspend: true
  template:
    spec:
      schedulerName: muster
      restartPolicy: Never
      terminationGracePeriodSeconds: 0
      containers:
      - {{name: helper, image: '{0}', command: ['true'], readinessProbe: {{exec: {{command: ['false']}}}}}}
      - {{name: main, image: '{0}', command: [sleep, inf], resources: {{limits: {{nvidia.com/gpu: 1}}}}}}
)",
                                                  kShellImage));
  EXPECT_TRUE(eventually([&] { return api().list({"kueue.x-k8s.io/v1beta2", "Workload"}); },
                         testing::ElementsAre(has_condition("PodsReady", "status", "True"))));
}

}  // namespace
}  // namespace muster::test
