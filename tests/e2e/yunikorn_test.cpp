#include "e2e/cluster_test.h"

namespace muster::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view kStamp = "yunikorn.apache.org/user.info";
constexpr std::string_view kForged = R"(yunikorn.apache.org/user.info: '{"user": "boss"}', )";

class YuniKorn : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    start({.cluster = {.blocks = 1}});
    api().create(R"(
- {apiVersion: v1, kind: Namespace, metadata: {name: yunikorn}}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: yunikorn-configs, namespace: yunikorn}
  data:
    queues.yaml: |
      partitions:
      - name: default
        queues:
        - name: default
          submitacl: admin,boss
          limits: [{users: [admin], maxresources: {nvidia.com/gpu: 24}}]
)");
  }

  static std::string spark_pod(const std::string& app, const std::string& role, int index) {
    const std::string groups = R"(yunikorn.apache.org/task-groups: '[
        {"name": "driver", "minMember": 1, "minResource": {"nvidia.com/gpu": 8}},
        {"name": "executor", "minMember": 2, "minResource": {"nvidia.com/gpu": 8}}]')";
    return fmt::format(R"(---
apiVersion: v1
kind: Pod
metadata:
  name: {0}-{1}-{2}
  labels: {{app: {0}, spark-app-selector: {0}, spark-role: {1}}}
  annotations: {{yunikorn.apache.org/task-group-name: {1}, {3}{4}}}
spec: {{schedulerName: yunikorn, containers: [{{name: main, image: none, resources: {{limits: {{nvidia.com/gpu: 8}}}}}}]}}
)",
                       app, role, index, kForged, role == "driver" ? groups : "");
  }

  static std::string user_of(const formats::Value& pod) {
    return Object(pod["metadata"]["annotations"][kStamp].text())["user"].text();
  }
};

TEST_F(YuniKorn, ASparkApplicationHoldsItsTaskGroupsWithinTheLimitOfItsTrueUser) {
  const sandbox::Port port;
  sandbox::SchedulerProcess& scheduler =
      start_with_webhook({"--scheduler-names=yunikorn", "--yunikorn-listen=" + port.address()});
  api().create(spark_pod("first", "driver", 0));
  ASSERT_TRUE(binds("first", 1));
  api().create(spark_pod("second", "driver", 0));
  ASSERT_TRUE(waits_saying(
      "second", "needs 24 of nvidia.com/gpu, and the user admin in root.default has 0 left"));
  api().create(spark_pod("first", "executor", 1) + spark_pod("first", "executor", 2));
  ASSERT_TRUE(binds("first", 3));
  api().patch(kPod, "first-driver-0", fmt::format("metadata: {{annotations: {{{}}}}}", kForged));
  EXPECT_EQ(user_of(api().get(kPod, "first-driver-0")), "admin");
  api().create(
      indexed_job({.name = "job", .annotations = kForged, .spec = "schedulerName: yunikorn"}));
  EXPECT_EQ(user_of(api().get(kJob, "job")["spec"]["template"]), "admin");

  http::Client routes({.url = "http://" + port.address()});
  const auto get = [&](const std::string& route) {
    return Object(routes.require({.path = "/ws/v1/" + route}));
  };
  EXPECT_EQ(get("partitions").items().at(0)["totalNodes"].integer(), 8);
  EXPECT_EQ(get("partition/default/queues")["children"]
                .items()
                .at(0)["allocatedResource"]["nvidia.com/gpu"]
                .integer(),
            24);
  EXPECT_EQ(get("partition/default/application/second")["applicationState"].text(), "Accepted");
  EXPECT_EQ(get("partition/default/queue/root.default/applications/running").items().size(), 1);
  EXPECT_EQ(get("partition/default/node/" + nodes_of("first")[0])["allocations"].items().size(), 1);
  EXPECT_EQ(get("partition/default/nodes").items().size(), 8);
  EXPECT_EQ(routes.call({.path = "/ws/v1/partition/default/queue/root.none"}).status, 404);

  const auto set_queues = [&](const std::string& queues) {
    api().patch(
        {"v1", "ConfigMap"}, "yunikorn/yunikorn-configs",
        R"(data: {queues.yaml: "partitions:\n- name: default\n  queues:\n  - )" + queues + "\"}");
  };
  set_queues("{name: default, submitacl: admin, resources: {max: {vcore: many}}}");
  ASSERT_TRUE(logs(scheduler, "queues.yaml:4: vcore"));
  EXPECT_TRUE(nodes_of("second").empty());
  set_queues("{name: default, submitacl: admin}");
  EXPECT_TRUE(binds("second", 1));
}

TEST_F(YuniKorn, WithoutTheWebhookNoUserIsBelievedAndABrokenGangFailsAlone) {
  sandbox().start_scheduler({"--leader-elect=false", "--scheduler-names=yunikorn"});
  api().create(spark_pod("forged", "driver", 0) +
               lone_pods({.name = "broken",
                          .annotations = "yunikorn.apache.org/task-groups: '[{'",
                          .spec = "schedulerName: yunikorn"}));
  EXPECT_TRUE(
      waits_saying("forged", "admits only some users, and without the webhook none is known"));
  ASSERT_TRUE(eventually([&] { return live_pods("broken"); }, IsEmpty()));
  EXPECT_THAT(api().get(kPod, "broken-0")["status"]["message"].text(),
              HasSubstr("its task groups cannot be read"));
}

}  // namespace
}  // namespace muster::test
