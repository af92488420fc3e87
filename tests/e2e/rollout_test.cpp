// Trying Muster beside another scheduler, braking it, and replacing one process with another.
#include <csignal>

#include <absl/strings/str_replace.h>

#include "e2e/cluster_test.h"
#include "harness/command.h"

namespace muster::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Ne;
using testing::Not;
using testing::Optional;

class Rollout : public ClusterTest {
 protected:
  void start_rack(int nodes) {
    start({.cluster = {.blocks = 1, .racks_per_block = 1, .nodes_per_rack = nodes}});
    log_ = sandbox().control_plane().folder().path() / "decisions.jsonl";
  }

  Result command(std::vector<std::string> words) {
    words.push_back("--kubeconfig=" + sandbox().control_plane().kubeconfig().string());
    return run_muster(std::move(words));
  }

  std::string log_flag() const { return "--decision-log=" + log_; }
  std::string decisions() const { return formats::read_file(log_); }

  [[nodiscard]] AssertionResult records(const std::string& words) const {
    return eventually([&] { return decisions(); }, HasSubstr(words));
  }

  [[nodiscard]] AssertionResult says(const std::string& job, const std::string& words) {
    return workload_becomes(job, has_field({"status"}, HasSubstr(words)));
  }

  // Binds a pod as another scheduler would.
  void bind(const std::string& pod, const std::string& node) {
    api().client().require(
        {"POST", api().path(kPod, pod) + "/binding",
         fmt::format(R"({{"metadata":{{"name":"{}"}},"target":{{"name":"{}"}}}})", pod, node)});
  }

  static void stop(sandbox::SchedulerProcess& scheduler) {
    scheduler.process().signal(SIGTERM);
    EXPECT_EQ(scheduler.process().wait(), 0);
  }

  static std::string in_namespace(const std::string& ns, const std::string& manifests) {
    return absl::StrReplaceAll(
        manifests, {{"Job\nmetadata: {", "Job\nmetadata: {namespace: " + ns + ", "},
                    {"Pod\nmetadata: {", "Pod\nmetadata: {namespace: " + ns + ", "},
                    {"LocalQueue\nmetadata: {", "LocalQueue\nmetadata: {namespace: " + ns + ", "}});
  }

 private:
  std::string log_;
};

TEST_F(Rollout, ADryRunWritesNothingAndSaysWhereItDiffers) {
  start_rack(3);
  const std::string other = "schedulerName: other";
  api().create(
      "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: up}, value: 9}");
  const sandbox::SchedulerProcess& shadow =
      sandbox().start_scheduler({"--dry-run", "--scheduler-names=other", log_flag()});
  const auto sees_waiting = [&](int pods) {
    return comes_to_report(shadow, fmt::format("muster_waiting_pods {}", pods));
  };
  api().create(lone_pods({.name = "agreed", .spec = other}));
  ASSERT_TRUE(sees_waiting(1));
  bind("agreed-0", "b0-r0-n2");
  api().create(pod_group({.name = "split", .pods = 2, .gpus = 4, .spec = other}) +
               pod_group({.name = "huge", .pods = 5, .gpus = 4, .spec = other}));
  ASSERT_TRUE(sees_waiting(7));
  bind("huge-0", "b0-r0-n0");
  EXPECT_TRUE(records(R"("WouldWait","reason":"was started, but would wait: needs)"));
  bind("split-0", "b0-r0-n0");
  bind("split-1", "b0-r0-n1");
  EXPECT_TRUE(records(R"("WouldPlace","reason":"would be on )"));

  api().create(gpu_queue("team", 8) +
               indexed_job({.name = "left", .gpus = 4, .spec = other, .queue = "team"}));
  EXPECT_TRUE(records(R"(still waits, but would have started on b0-r0-n1","dryRun":true)"));
  EXPECT_THAT(decisions(), Not(HasSubstr("default/agreed-0")));
  api().create(lone_pods({.name = "urgent", .spec = other + ", priorityClassName: up"}));
  EXPECT_TRUE(records("runs on, but under Muster was preempted by default/urgent-0"));

  EXPECT_THAT(shadow.get("/apis/views.muster.dev/v1/overview").body, HasSubstr("a dry run"));
  for (const Kind& kind : {kPod, kJob, kWorkload, kClusterQueue, kEvent, Kind{"v1", "ConfigMap"},
                           Kind{"coordination.k8s.io/v1", "Lease"}}) {
    for (const Object& object : api().list(kind)) {
      EXPECT_NE(object.name(), "muster");
      EXPECT_THAT(object.json(), Not(HasSubstr(R"("reportingController":"muster)")));
    }
  }
  EXPECT_THAT(api().list(kWorkload), IsEmpty());
  EXPECT_THAT(shadow.get("/metrics").body,
              Not(testing::ContainsRegex("muster_writes_total[^ ]* [1-9]")));
}

TEST_F(Rollout, APilotKeepsToItsScopeAndRefusesOneThatCutsATree) {
  start_rack(2);
  api().create("{apiVersion: v1, kind: Namespace, metadata: {name: rest}}\n" +
               gpu_queue("mine", 16, "cohortName: pilot") +
               in_namespace("rest", gpu_queue("theirs", 16)));
  const sandbox::Port port;
  std::vector<std::string> words = sandbox().webhook_flags();
  words.insert(words.begin(), {"run", "--leader-elect=false", "--listen=" + port.address(),
                               "--scope-namespaces=default", "--scope-queues=mine"});
  const Result refused = command(words);
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.output, HasSubstr("the scope has mine, but not the cohort pilot"));
  EXPECT_THAT(api().list({"admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"}),
              IsEmpty());

  start_with_webhook({"--scope-namespaces=default", "--scope-queues=pilot"});
  api().create(
      in_namespace("rest", indexed_job({.name = "theirs", .queue = "theirs"}) +
                               lone_pods({.name = "running", .spec = "nodeName: b0-r0-n0"})));
  api().create(indexed_job({.name = "first", .queue = "mine"}));
  ASSERT_TRUE(binds("first", 1));
  EXPECT_EQ(nodes_of("first")[0], "b0-r0-n1");
  api().create(indexed_job({.name = "second", .queue = "mine"}));
  EXPECT_TRUE(gets_condition("second", "QuotaReserved", "TopologyPlacementFailed"));
  ASSERT_TRUE(comes_to_use_gpus("mine", "8"));

  EXPECT_EQ(api().get(kJob, "rest/theirs")["spec"]["suspend"].boolean(), false);
  EXPECT_FALSE(workload_of("theirs"));
  EXPECT_THAT(nodes_of("theirs"), IsEmpty());
  EXPECT_FALSE(api().get(kClusterQueue, "theirs")["status"]);
  EXPECT_FALSE(api().get({"kueue.x-k8s.io/v1beta2", "LocalQueue"}, "rest/theirs")["status"]);

  api().patch(kClusterQueue, "theirs", "spec: {cohortName: pilot}");
  EXPECT_TRUE(says("second", "rest/theirs is outside the scope"));
  EXPECT_EQ(nodes_of("first").size(), 1);
}

TEST_F(Rollout, TheBrakeAndTheCapOutliveTheProcess) {
  start_rack(3);
  api().create(formats::read_file(MUSTER_SOURCE "/deploy/rbac.yaml"));
  const std::vector<std::string> flags = {"--max-evicted-per-hour=8", log_flag()};
  sandbox::SchedulerProcess& first = start_with_role(flags);
  // A tenant's ConfigMap of that name is no brake.
  api().create(
      "{apiVersion: v1, kind: ConfigMap, metadata: {name: muster-brake}, "
      "data: {admissions: Paused}}\n" +
      gpu_queue("a", 8) + gpu_queue("b", 8) + gpu_queue("scaling", 8) +
      indexed_job({.name = "one", .queue = "a"}) + indexed_job({.name = "two", .queue = "b"}));
  ASSERT_TRUE(binds("one", 1));
  ASSERT_TRUE(binds("two", 1));
  EXPECT_EQ(command({"pause", "Evictions", "admissions", "scaling"}).output,
            "evictions paused\nadmissions paused\nscaling paused\n");
  stop(first);

  api().patch(kClusterQueue, "a", "spec: {stopPolicy: HoldAndDrain}");
  sandbox::SchedulerProcess& second = start_with_role(flags);
  api().create(lone_pods({.name = "new"}));
  ASSERT_TRUE(waits_saying("new", "admissions are paused"));
  EXPECT_EQ(nodes_of("one").size(), 1);
  EXPECT_TRUE(reports(second, R"(muster_paused{what="evictions"} 1)"));
  EXPECT_THAT(run_muster({"get", "nodes", "--url", second.url()}).output,
              HasSubstr("Muster has paused evictions."));
  api().remove({"kueue.x-k8s.io/v1beta2", "LocalQueue"}, "scaling");
  EXPECT_EQ(command({"resume", "scaling"}).output, "clusterqueue/scaling is not stopped\n");
  EXPECT_EQ(command({"resume", "evictions", "admissions", "brake/scaling"}).exit_code, 0);
  ASSERT_TRUE(binds("new", 1));
  ASSERT_TRUE(binds("one", 0));
  EXPECT_TRUE(records(R"("decision":"ClusterQueueStopped")"));
  const Kind config_map{"v1", "ConfigMap"};
  const std::string brake = "kube-system/muster-brake";
  ASSERT_TRUE(becomes(config_map, brake, has_field({"data", "evicted"}, Ne("{}"))));
  stop(second);

  api().patch(kClusterQueue, "b", "spec: {stopPolicy: HoldAndDrain}");
  const sandbox::SchedulerProcess& third = start_with_role(flags);
  api().create(lone_pods({.name = "last"}));
  ASSERT_TRUE(binds("last", 1));
  EXPECT_TRUE(reports(third, "muster_evicted_accelerators 8"));
  EXPECT_FALSE(dialects::Conditions(workload_of("two")["status"]).is_true("Evicted"));

  api().patch(config_map, brake, "data: {format: '9'}");
  EXPECT_THAT(command({"pause", "scaling"}).output, HasSubstr("in format 9"));
}

TEST_F(Rollout, ARollingRestartEvictsNothingAndKeepsHoldsAndReservedStarts) {
  start_rack(3);
  const std::vector<std::string> flags = {"--reserve-after=0s"};
  sandbox::SchedulerProcess& old = sandbox().start_scheduler(flags);
  api().create(gpu_queue("team", 24) +
               indexed_job({.name = "long",
                            .pods = 2,
                            .queue = "team",
                            .own_annotations = "muster.dev/expected-runtime: 5h"}));
  ASSERT_TRUE(binds("long", 2));
  api().create(indexed_job({.name = "gang", .pods = 3, .queue = "team"}));
  const auto reserved_start = [](const sandbox::SchedulerProcess& scheduler) {
    std::optional<Time> start;
    const auto read_start = [&] {
      const Object list(scheduler.get("/apis/views.muster.dev/v1/reservations").body);
      for (const formats::Value& item : list["items"].items())
        start = parse_time(item["start"].text());
      return start;
    };
    EXPECT_TRUE(eventually(read_start, Optional(testing::_)));
    return start.value_or(Time{});
  };
  const Time before = reserved_start(old);
  api().create(indexed_job({.name = "held", .gpus = 0, .queue = "team"}));
  ASSERT_TRUE(binds("held", 1));
  ASSERT_EQ(command({"hold", "held"}).exit_code, 0);
  ASSERT_TRUE(binds("held", 0));
  const std::string pod = live_pods("long").at(0)["metadata"]["uid"].text();

  const sandbox::SchedulerProcess& successor = sandbox().start_scheduler(flags);
  api().create(lone_pods({.name = "early", .pods = 30, .gpus = 0}));
  stop(old);
  api().create(lone_pods({.name = "late", .pods = 30, .gpus = 0}));
  EXPECT_TRUE(binds("early", 30));
  EXPECT_TRUE(binds("late", 30));
  // A record keeps only whole seconds.
  EXPECT_LE(std::chrono::abs(reserved_start(successor) - before), std::chrono::seconds(2));
  EXPECT_EQ(live_pods("long").at(0)["metadata"]["uid"].text(), pod);
  EXPECT_THAT(live_pods("held"), IsEmpty());
}

}  // namespace
}  // namespace muster::test
