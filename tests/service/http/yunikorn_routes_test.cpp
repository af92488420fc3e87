#include "service/http/yunikorn_routes.h"

#include <string>

#include <gmock/gmock.h>

#include "dialects/catalog.h"
#include "formats/documents.h"
#include "scheduler/loop/scheduler.h"

namespace muster::test {
namespace {

constexpr std::string_view kQueueWithOneBoundPod = R"(
apiVersion: v1
kind: ConfigMap
metadata: {name: yunikorn-configs, namespace: yunikorn}
data:
  queues.yaml: |
    partitions:
    - name: default
      queues:
      - {name: default, submitacl: "*", resources: {max: {nvidia.com/gpu: 12}}}
---
apiVersion: v1
kind: Node
metadata: {name: node}
status: {allocatable: {nvidia.com/gpu: 8, pods: 110}}
---
apiVersion: v1
kind: Pod
metadata: {name: pod, namespace: default, uid: pod, labels: {applicationId: app}}
spec:
  schedulerName: yunikorn
  nodeName: node
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 8}}}]
)";

TEST(YuniKornRoutes, AStandbyReportsTheSameHeadroomAsALeader) {
  Settings settings;
  settings.other_names = {"yunikorn"};
  loop::Scheduler scheduler({.settings = settings});
  const dialects::Catalog catalog(settings);
  formats::read_documents(kQueueWithOneBoundPod, "cluster",
                          [&](const formats::Value& object, const auto& /*place*/) {
                            scheduler.set(catalog.find(object)->decode(object));
                          });
  const auto queue = [&] {
    return service::answer_yunikorn_route("partition/default/queue/root.default", scheduler.cache(),
                                          scheduler.engine())
        .value_or("");
  };
  scheduler.apply_changes({});
  const std::string on_standby = queue();
  EXPECT_THAT(on_standby, testing::HasSubstr(R"("headroom":{"nvidia.com/gpu":4})"));
  scheduler.decide({});
  EXPECT_EQ(queue(), on_standby);
}

}  // namespace
}  // namespace muster::test
