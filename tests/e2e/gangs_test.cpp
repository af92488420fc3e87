#include <csignal>

#include <fmt/format.h>

#include "e2e/cluster_test.h"

namespace muster::test {
namespace {

using testing::AnyOf;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;
using testing::SizeIs;
using testing::StartsWith;

constexpr std::string_view kPolicy = R"yaml(
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: guard}}
spec:
  matchConstraints:
    resourceRules: [{{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding]}}]
  validations: [{{expression: "!object.metadata.name.matches('{}')", message: not this one, reason: Forbidden}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: guard}}
spec: {{policyName: guard, validationActions: [Deny]}}
)yaml";

class Gangs : public ClusterTest {
 protected:
  void start_with_racks(int racks, int nodes) {
    start({.cluster = {.blocks = 1, .racks_per_block = racks, .nodes_per_rack = nodes}});
  }

  // Has the API server refuse the binds of pods whose names match.
  void refuse_binds(const std::string& pattern, const std::string& example) {
    api().create(fmt::format(kPolicy, pattern));
    const kube::Request probe{
        "POST", api().path(kPod, example) + "/binding?dryRun=All",
        fmt::format(R"({{"metadata":{{"name":"{}"}},"target":{{"name":"none"}}}})", example)};
    ASSERT_TRUE(
        eventually([&] { return describe(api().client().call(probe)); }, StartsWith("HTTP 403")));
  }

  void allow_binds() {
    api().remove({"admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding"}, "guard");
  }
};

TEST_F(Gangs, StartWholeWhenRoomIsFreedAndSayWhyUntilThen) {
  start_with_racks(2, 2);
  const sandbox::SchedulerProcess& scheduler = sandbox().start_scheduler();
  api().create(indexed_job({.name = "first", .pods = 3}));
  ASSERT_TRUE(binds("first", 3));
  api().create(indexed_job({.name = "second", .pods = 2, .annotations = kRequireRack}));
  ASSERT_TRUE(
      waits_saying("second", "needs 2 nodes in one rack; the best, b0/r1, has 1 (1 is full)"));
  EXPECT_THAT(nodes_of("second"), IsEmpty());
  EXPECT_TRUE(reports(scheduler, "muster_waiting_pods 2"));

  api().remove(kJob, "first");
  ASSERT_TRUE(binds("second", 2));
  EXPECT_THAT(racks_of("second"), SizeIs(1));
  ASSERT_TRUE(eventually([&] { return events("Scheduled"); }, SizeIs(2)));
  EXPECT_THAT(events("Scheduled"),
              Contains("default/first has 3 pods on 3 nodes in 2 racks of b0"));
  EXPECT_THAT(events("FailedScheduling"), Contains(StartsWith("default/second needs 2")));
  EXPECT_TRUE(reports(scheduler, R"(muster_writes_total{outcome="done",type="bind"} 5)"));
}

TEST_F(Gangs, AreCompletedAfterTheSchedulerIsKilledInTheMiddleOfTheirBinds) {
  constexpr size_t kPods = 320;
  start_with_racks(2, kPods / 8);
  api().create(
      indexed_job({.name = "train", .pods = kPods, .gpus = 1, .annotations = kRequireRack}));
  ASSERT_TRUE(eventually([&] { return live_pods("train"); }, SizeIs(kPods)));
  // The last bind is refused, so that the scheduler cannot finish the gang before the signal comes.
  refuse_binds("^train-319-", "train-319-probe");
  sandbox::Process& first = sandbox().start_scheduler({"--leader-elect=false"}).process();
  const std::string any_bound = "/api/v1/pods?limit=1&fieldSelector=spec.nodeName!%3D";
  while (Object(api().client().require({.path = any_bound}))["items"].items().empty()) {
    first.require_running();
  }
  first.signal(SIGKILL);
  first.wait();
  ASSERT_LT(nodes_of("train").size(), kPods);

  allow_binds();
  // This pod would fit the rest of the gang's rack most tightly.
  api().create(lone_pods({.name = "a-rival"}));
  sandbox().start_scheduler({"--leader-elect=false"});
  ASSERT_TRUE(binds("train", kPods));
  ASSERT_TRUE(binds("a-rival", 1));
  EXPECT_THAT(racks_of("train"), SizeIs(1));
  expect_no_node_overfilled();
}

TEST_F(Gangs, SayThatTheirBindsAreRefusedAndTryAgain) {
  start_with_racks(1, 2);
  refuse_binds("^train-1", "train-1");
  sandbox().start_scheduler();
  api().create(pod_group({.name = "train", .pods = 2}));
  ASSERT_TRUE(waits_saying("train", "not this one"));
  allow_binds();
  EXPECT_TRUE(binds("train", 2));
}

TEST_F(Gangs, TakeAReplacementBackIntoTheirRackAndOffTheNodeThatRejectedIt) {
  start_with_racks(2, 3);
  sandbox().start_scheduler();
  api().create(indexed_job({.name = "train", .pods = 2, .annotations = kRequireRack}));
  ASSERT_TRUE(becomes(kJob, "train", has_field({"status", "ready"}, "2")));
  const std::set<std::string> racks = racks_of("train");
  const Object victim = live_pods("train")[0];
  api().patch_status(kPod, victim.name(),
                     "status: {phase: Failed, reason: UnexpectedAdmissionError}");

  ASSERT_TRUE(binds("train", 2));
  EXPECT_EQ(racks_of("train"), racks);
  EXPECT_THAT(nodes_of("train"), Not(Contains(victim["spec"]["nodeName"].text())));
}

TEST_F(Gangs, ThatLostANodeAreReleasedWholeAndAJobStartsAgainElsewhere) {
  start_with_racks(2, 2);
  sandbox().start_scheduler({"--gang-timeout=2s"});
  api().create(indexed_job({.name = "train", .pods = 2, .annotations = kRequireRack}));
  ASSERT_TRUE(binds("train", 2));
  ASSERT_THAT(racks_of("train"), ElementsAre("b0-r0"));
  api().remove(kNode, "b0-r0-n0");

  ASSERT_TRUE(eventually([&] { return nodes_of("train"); }, ElementsAre("b0-r1-n0", "b0-r1-n1")));
  const Object job = api().get(kJob, "train");
  EXPECT_FALSE(job["metadata"]["annotations"]["muster.dev/released"]);
  EXPECT_FALSE(job["status"]["failed"]) << "a release must not count against the backoff limit";
  EXPECT_TRUE(eventually([&] { return events("Released"); }, SizeIs(1)));
}

TEST_F(Gangs, OfBarePodsAreDeletedWhenAMemberIsNotReplaced) {
  start_with_racks(1, 3);
  sandbox().start_scheduler({"--gang-timeout=2s"});
  api().create(pod_group({.name = "train", .pods = 3}));
  ASSERT_TRUE(binds("train", 3));
  api().patch(kPod, "train-2", "metadata: {finalizers: [example.com/keep]}");
  api().remove(kPod, "train-0");

  ASSERT_TRUE(eventually([&] { return live_pods("train"); }, IsEmpty()));
  EXPECT_TRUE(dialects::has_condition(api().get(kPod, "train-2")["status"], "DisruptionTarget"));
}

// Two schedulers can each bind to one node at one instant, which only its kubelet can settle.
TEST_F(Gangs, ShareAClusterWithAnActiveKubeScheduler) {
  start_with_racks(4, 4);
  sandbox().control_plane().start_kube_scheduler();
  sandbox().start_scheduler({"--gang-timeout=3s"});
  const std::string theirs =
      "schedulerName: default-scheduler, nodeSelector: {example.com/rack: r0}";
  api().create(lone_pods({.name = "early", .pods = 1, .gpus = 1, .spec = theirs}));
  ASSERT_TRUE(binds("early", 1));

  for (const std::string name : {"a", "b", "c"}) {
    api().create(indexed_job({.name = name, .pods = 4, .annotations = kRequireRack}) +
                 lone_pods({.name = "theirs-" + name, .pods = 6, .gpus = 1, .spec = theirs}));
  }
  for (const std::string name : {"a", "b", "c"}) {
    ASSERT_TRUE(binds(name, 4));
    ASSERT_TRUE(binds("theirs-" + name, 6));
    EXPECT_THAT(racks_of(name), ElementsAre(Not("b0-r0")));
  }

  // Now both want the same nodes. Whoever wins, each gang ends up whole or with nothing.
  api().remove(kJob, "a");
  api().remove(kJob, "b");
  api().create(indexed_job({.name = "d", .pods = 4}) + indexed_job({.name = "e", .pods = 4}) +
               lone_pods({.name = "rival", .pods = 3, .spec = "schedulerName: default-scheduler"}));
  const auto gangs_and_starting_pods = [&] {
    const std::pair gangs(nodes_of("d").size(), nodes_of("e").size());
    std::vector<Object> starting = api().list(kPod);
    std::erase_if(starting, [](const Object& pod) {
      return !pod["spec"]["nodeName"] || pod["status"]["phase"].text() != "Pending";
    });
    return std::pair(gangs, starting);
  };
  ASSERT_TRUE(eventually(gangs_and_starting_pods,
                         Pair(AnyOf(Pair(4, 0), Pair(0, 4), Pair(4, 4)), IsEmpty())));
  EXPECT_THAT(nodes_of("c"), SizeIs(4));
}

}  // namespace
}  // namespace muster::test
