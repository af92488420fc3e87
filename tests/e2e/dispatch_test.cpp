#include <csignal>

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include "e2e/cluster_test.h"
#include "tools/sandbox/workers.h"

namespace muster::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;
using testing::StartsWith;

const Kind kWorker{"kueue.x-k8s.io/v1beta2", "MultiKueueCluster"};
const Kind kWorkerList{"kueue.x-k8s.io/v1beta2", "MultiKueueConfig"};

// A worker cluster with two racks of two nodes, and a Muster of its own.
struct Worker {
  explicit Worker(std::shared_ptr<sandbox::ControlPlane> plane)
      : sandbox({.cluster = {.blocks = 1, .nodes_per_rack = 2},
                 .muster_binary = MUSTER_BINARY,
                 .control_plane = std::move(plane)}),
        api(sandbox.control_plane().server()) {
    api.create(formats::read_file(MUSTER_SOURCE "/deploy/rbac-worker.yaml"));
    std::vector<std::string> flags = sandbox.webhook_flags();
    flags.insert(flags.end(), {"--leader-elect=false", "--scheduler-names=volcano"});
    sandbox.start_scheduler(flags);
  }

  Object job(const std::string& name) { return api.get(kJob, name); }
  bool has(const std::string& name) { return static_cast<bool>(job(name)); }
  size_t pods(const std::string& app) { return api.list(kPod, "app=" + app).size(); }

  sandbox::Sandbox sandbox;
  Api api;
};

// The fixture's own cluster is the manager. Each side has no more rights than deploy/ gives it.
class Dispatch : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    start({.cluster = {.blocks = 0}});
    for (const char* file : {"/deploy/rbac.yaml", "/deploy/rbac-dispatch.yaml"})
      api().create(formats::read_file(std::string(MUSTER_SOURCE) + file));
    for (const auto& [name, worker] : {std::pair("east", &east), std::pair("west", &west)}) {
      worker->emplace(take_control_plane());
      sandbox::join(sandbox().control_plane(), (*worker)->sandbox.control_plane(), name);
      set_kubeconfig(name, kubeconfig_of((*worker)->sandbox.control_plane(), "muster-manager"));
    }
    sandbox::create_fleet_queue(sandbox().control_plane(), {"east", "west"});
  }

  sandbox::SchedulerProcess& start_manager(const std::string& lost_timeout = "15m") {
    std::vector<std::string> flags = sandbox().webhook_flags();
    flags.insert(flags.end(), {"--dispatch", "--worker-lost-timeout=" + lost_timeout,
                               "--scheduler-names=volcano"});
    sandbox::SchedulerProcess& manager = start_with_role(flags);
    EXPECT_TRUE(comes_to_suspend({.name = "probe", .queue = "fleet"}));
    return manager;
  }

  void set_kubeconfig(const std::string& worker, const std::string& text) {
    api().patch(kSecret, "kube-system/" + worker,
                fmt::format("data: {{kubeconfig: '{}'}}", absl::Base64Escape(text)));
  }

  [[nodiscard]] AssertionResult says(const std::string& worker, const std::string& words) {
    return becomes(kWorker, worker, has_field({"status"}, HasSubstr(words)));
  }

  [[nodiscard]] AssertionResult is_told(const std::string& job, const std::string& words) {
    return workload_becomes(job, has_field({"status", "admissionChecks"}, HasSubstr(words)));
  }

  [[nodiscard]] AssertionResult runs_in(const std::string& job, const std::string& worker,
                                        int pods) {
    if (AssertionResult told = is_told(job, "has started in the cluster " + worker); !told)
      return told;
    return becomes(kJob, job,
                   AllOf(has_field({"status", "ready"}, std::to_string(pods)),
                         has_field({"status", "startTime"}, Not(IsEmpty())),
                         has_field({"spec", "suspend"}, "false")));
  }

  // A preferred worker that is slow to bid is passed over, so a test that needs one lists no other.
  void list_workers(const std::string& names) {
    api().patch(kWorkerList, "fleet", "spec: {clusters: [" + names + "]}");
  }

  void submit(Work work) {
    work.spec = "";
    if (work.queue.empty()) work.queue = "fleet";
    api().create(indexed_job(work));
  }

  std::optional<Worker> east;
  std::optional<Worker> west;
};

TEST_F(Dispatch, AGangGoesToTheOnlyFreeRackAndTheManagerStaysInCharge) {
  const sandbox::SchedulerProcess& manager = start_manager();
  for (const std::string rack : {"r0", "r1"}) {
    east->api.create(lone_pods({.name = rack, .spec = "nodeName: b0-" + rack + "-n0"}));
  }
  ASSERT_TRUE(says("east", "is connected"));
  ASSERT_TRUE(says("west", "is connected"));
  submit({.name = "gang", .pods = 2, .annotations = kRequireRack});
  ASSERT_TRUE(runs_in("gang", "west", 2));
  EXPECT_EQ(workload_of("gang")["status"]["clusterName"].text(), "west");
  EXPECT_EQ(api().get(kJob, "gang")["spec"]["managedBy"].text(), "kueue.x-k8s.io/multikueue");
  EXPECT_FALSE(east->has("gang"));
  EXPECT_EQ(west->pods("gang"), 2);
  EXPECT_THAT(api().list(kPod), IsEmpty());
  EXPECT_TRUE(comes_to_use_gpus("fleet", "16"));

  ASSERT_TRUE(gets_condition("gang", "PodsReady", "Started"));
  api().patch(kJob, "gang", "spec: {suspend: true}");
  ASSERT_TRUE(eventually([&] { return std::pair(west->job("gang"), used_gpus("fleet")); },
                         Pair(Not(exists()), "0")));
  EXPECT_EQ(west->pods("gang"), 0);
  EXPECT_TRUE(becomes(kJob, "gang",
                      AllOf(has_condition("Suspended", "status", "True"),
                            has_field({"status", "active"}, IsEmpty()))));
  api().patch(kJob, "gang", "spec: {suspend: false}");
  ASSERT_TRUE(runs_in("gang", "west", 2));

  submit({.name = "short", .annotations = "muster.dev/runs-for: 1s"});
  ASSERT_TRUE(gets_condition("short", "Finished", "Succeeded"));
  EXPECT_TRUE(becomes(kJob, "short", has_condition("Complete", "status", "True")));
  EXPECT_EQ(api().get(kJob, "short")["status"]["succeeded"].integer(), 1);

  submit({.name = "filler", .pods = 2, .annotations = kRequireRack});
  ASSERT_TRUE(runs_in("filler", "west", 2));
  list_workers("east");
  submit({.name = "mover", .pods = 2, .annotations = kRequireRack});
  ASSERT_TRUE(is_told("mover", "waits in the cluster east"));
  list_workers("east, west");
  api().remove(kJob, "gang");
  ASSERT_TRUE(runs_in("mover", "west", 2));
  EXPECT_FALSE(east->has("mover"));
  EXPECT_FALSE(west->has("gang"));
  EXPECT_TRUE(reports(manager, R"(muster_writes_total{outcome="refused",type="mirror_status"} 0)"));
}

TEST_F(Dispatch, AWorkerIsLostAndReturnsAndThenTheManagerDiesBetweenChoosingAndCreating) {
  list_workers("east");
  sandbox::SchedulerProcess& manager = start_manager("5s");
  ASSERT_TRUE(says("east", "is connected"));
  ASSERT_TRUE(says("west", "is connected"));
  submit({.name = "moves"});
  submit({.name = "stays", .own_annotations = "muster.dev/requeue-when-lost: 'false'"});
  submit({.name = "orphan"});
  for (const char* job : {"moves", "stays", "orphan"}) ASSERT_TRUE(runs_in(job, "east", 1));

  list_workers("east, west");
  east->sandbox.control_plane().stop_api_server();
  api().remove(kJob, "orphan");
  ASSERT_TRUE(runs_in("moves", "west", 1));
  EXPECT_TRUE(is_told("stays", "which is out of reach"));
  east->sandbox.control_plane().start_api_server();
  ASSERT_TRUE(
      eventually([&] { return std::pair(east->pods("moves"), east->pods("orphan")); }, Pair(0, 0)));
  EXPECT_TRUE(eventually([&] { return std::vector{east->job("moves"), east->job("orphan")}; },
                         Each(Not(exists()))));
  EXPECT_TRUE(runs_in("stays", "east", 1));
  EXPECT_FALSE(west->has("stays"));
  EXPECT_EQ(west->pods("moves"), 1);

  // West still bids, but each real creation there ends in an error whose outcome is unknown.
  const sandbox::Port nobody;
  const Kind hook{"admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"};
  west->api.create(
      fmt::format(R"({{apiVersion: {}, kind: {}, metadata: {{name: stall}}, webhooks: [{{
    name: stall.example.com, clientConfig: {{url: 'https://{}'}}, sideEffects: None,
    admissionReviewVersions: [v1], matchConditions: [{{name: real, expression: '!request.dryRun'}}],
    rules: [{{apiGroups: [batch], apiVersions: [v1], resources: [jobs], operations: [CREATE]}}]}}]}})",
                  hook.api_version, hook.name, nobody.address()));
  const kube::Request probe{"POST", "/apis/batch/v1/namespaces/default/jobs",
                            indexed_job({.name = "probe", .pods = 0}), "application/yaml"};
  ASSERT_TRUE(
      eventually([&] { return describe(west->api.client().call(probe)); }, StartsWith("HTTP 500")));
  list_workers("west");
  submit({.name = "once"});
  ASSERT_TRUE(is_told("once", "waits in the cluster west"));
  manager.process().signal(SIGKILL);
  manager.process().wait();
  EXPECT_FALSE(west->has("once"));
  west->api.remove(hook, "stall");
  list_workers("east, west");
  const std::string uid = west->api.get(kJob, "moves")["metadata"]["uid"].text();
  start_manager();
  ASSERT_TRUE(runs_in("once", "west", 1));
  EXPECT_FALSE(east->has("once"));
  EXPECT_EQ(west->api.get(kJob, "moves")["metadata"]["uid"].text(), uid);
}

TEST_F(Dispatch, OtherKindsTravelAndAWorkerThatLacksSomethingIsSkipped) {
  const Kind job_set{"jobset.x-k8s.io/v1alpha2", "JobSet"};
  const Kind volcano_job{"batch.volcano.sh/v1alpha1", "Job"};
  add_crds({job_set});
  add_crds(west->api, {job_set});
  const std::string good = kubeconfig_of(west->sandbox.control_plane(), "muster-manager");
  set_kubeconfig("west", absl::StrReplaceAll(good, {{"token:", "tokenFile:"}}));
  sandbox::SchedulerProcess& manager = start_manager();
  ASSERT_TRUE(says("west", "tokenFile is refused"));
  ASSERT_TRUE(says("east", "is connected"));

  east->api.create(indexed_job({.name = "taken", .queue = "fleet"}));
  api().create(
      "{apiVersion: v1, kind: Namespace, metadata: {name: new}}\n---\n"
      "{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: fleet, "
      "namespace: new}, spec: {clusterQueue: fleet}}\n---\n"
      "{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: other}, "
      "spec: {clusterQueue: fleet}}\n");
  ASSERT_TRUE(
      becomes({kWorker.api_version, "LocalQueue"}, "other", has_field({"status"}, Not(IsEmpty()))));
  submit({.name = "taken"});
  api().create(absl::StrReplaceAll(indexed_job({.name = "homeless", .queue = "fleet"}),
                                   {{"name: homeless", "name: homeless, namespace: new"}}));
  submit({.name = "queueless", .queue = "other"});
  api().create(absl::StrReplaceAll(
      example("kinds/jobset"),
      {{"name: team", "name: fleet"}, {"replicas: 2", "replicas: 1"}, {": 3", ": 2"}}));
  EXPECT_TRUE(is_told("taken", "in east, an object of its name exists already"));
  EXPECT_TRUE(is_told("homeless", R"(in east, HTTP 404: namespaces \"new\" not found)"));
  EXPECT_TRUE(is_told("queueless", "in east, its LocalQueue other does not exist"));
  EXPECT_TRUE(is_told("jobset", "/jobsets is not installed"));
  api().remove(kJob, "taken");

  set_kubeconfig("west", good);
  ASSERT_TRUE(is_told("jobset", "has started in the cluster west"));
  west->api.patch_status(job_set, "jobset",
                         "status: {conditions: [{type: Completed, status: 'True'}]}");
  EXPECT_TRUE(gets_condition("jobset", "Finished", "Succeeded"));
  api().create(R"({apiVersion: batch.volcano.sh/v1alpha1, kind: Job,
    metadata: {name: volcano, labels: {kueue.x-k8s.io/queue-name: fleet}},
    spec: {tasks: [{name: work, replicas: 2, template: {metadata: {labels: {app: volcano}},
      spec: {containers: [{name: main, image: none}]}}}]}})");
  EXPECT_TRUE(becomes(volcano_job, "volcano", has_field({"status", "running"}, "2")));
  EXPECT_EQ(east->pods("volcano") + west->pods("volcano"), 2);
  EXPECT_THAT(api().list(kPod), IsEmpty());
  EXPECT_EQ(east->pods("taken"), 1) << "what Muster did not send stays";

  const std::string signature = good.substr(good.rfind('.') + 1, 40);
  std::string all_that_is_said = manager.process().log() + manager.get("/metrics").body;
  for (const Kind& kind : {kWorker, kWorkload, kEvent}) {
    for (const Object& object : api().list(kind)) all_that_is_said += object.json();
  }
  EXPECT_THAT(all_that_is_said, Not(HasSubstr(signature)));
}

}  // namespace
}  // namespace muster::test
