#include <csignal>
#include <thread>

#include <absl/strings/str_replace.h>
#include <boost/json/serialize.hpp>
#include <httplib.h>

#include "dialects/catalog.h"
#include "dialects/json_edits.h"
#include "dialects/muster/configuration.h"
#include "e2e/cluster_test.h"
#include "harness/command.h"
#include "support/examples.h"
#include "support/scenarios.h"

namespace muster::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;
using testing::SizeIs;
using testing::StartsWith;

constexpr const char* kPlanted = "hunter2";

class Admin : public ClusterTest {
 protected:
  void start_cluster(bool with_controllers = true) {
    start({.cluster = {.blocks = 1, .nodes_per_rack = 2}, .controllers = with_controllers});
    kubeconfig_ = sandbox().control_plane().kubeconfig();
  }

  const sandbox::TemporaryFolder& folder() { return sandbox().control_plane().folder(); }

  // From here on, commands have only the rights that the test gives this account.
  void log_in_as_guest() {
    api().create(
        "{apiVersion: v1, kind: ServiceAccount, "
        "metadata: {name: guest, namespace: kube-system}}");
    kubeconfig_ = folder().write("guest.yaml", kubeconfig_of(sandbox().control_plane(), "guest"));
  }

  std::vector<std::string> command(std::vector<std::string> words) const {
    words.insert(words.begin(), MUSTER_BINARY);
    words.push_back("--kubeconfig=" + kubeconfig_);
    return words;
  }

  std::string output(std::vector<std::string> words, int exit_code = 0) const {
    const Result result = run_program(command(std::move(words)));
    EXPECT_EQ(result.exit_code, exit_code) << result.output;
    return result.output;
  }

  std::string failure(std::vector<std::string> words) const { return output(std::move(words), 1); }

  bool is_active(const std::string& job) {
    return workload_of(job)["spec"]["active"].boolean().value_or(true);
  }

  bool is_suspended(const std::string& job) {
    return api().get(kJob, job)["spec"]["suspend"].boolean() == true;
  }

  // Expects the work to run again, on as many pods as before and none of the same.
  void expect_requeue(const std::string& typed, const std::string& app, const std::string& line) {
    const auto uids = [&] {
      std::set<std::string> all;
      for (const Object& pod : live_pods(app)) {
        if (pod["spec"]["nodeName"]) all.insert(pod["metadata"]["uid"].text());
      }
      return all;
    };
    const std::set<std::string> before = uids();
    EXPECT_EQ(output({"requeue", typed}), line);
    const auto new_uids = [&] {
      std::set<std::string> now = uids();
      std::erase_if(now, [&](const std::string& uid) { return before.contains(uid); });
      return now;
    };
    EXPECT_TRUE(eventually(new_uids, SizeIs(before.size())));
  }

  void hold_queued_work() {
    EXPECT_EQ(output({"hold", "next", "job/train"}),
              "job/next held\njob/train held; its running pods are evicted\n");
    ASSERT_TRUE(binds("train", 0));
    ASSERT_TRUE(comes_to_use_gpus("team", "0"));
    EXPECT_EQ(output({"hold", "train"}), "job/train is held already\n");
    EXPECT_THAT(failure({"requeue", "train"}), HasSubstr("job/train: it is held"));
    EXPECT_EQ(output({"release", "-l", "kueue.x-k8s.io/queue-name=team,sweep=7"}),
              "job/train released\n");
    ASSERT_TRUE(binds("train", 2));
    expect_requeue("train", "train", "job/train requeued\n");
    EXPECT_EQ(output({"release", "next"}), "job/next released\n");
    EXPECT_EQ(output({"requeue", "next"}), "job/next is waiting already\n");
  }

  void hold_work_with_no_queue() {
    EXPECT_EQ(output({"hold", "solo"}), "job/solo held; its running pods are evicted\n");
    ASSERT_TRUE(binds("solo", 0));
    EXPECT_EQ(output({"release", "solo"}), "job/solo released\n");
    ASSERT_TRUE(binds("solo", 1));
    expect_requeue("solo", "solo", "job/solo requeued\n");
  }

  // The kind's own field, found by its description.
  void hold_a_framework() {
    const Kind kind{"kubeflow.org/v1", "PyTorchJob"};
    add_crds({kind});
    api().create("{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: solo}}");
    EXPECT_EQ(failure({"hold", "solo"}), "error: solo could be job/solo or pytorchjob/solo\n");
    EXPECT_EQ(output({"hold", "pytorchjobs.kubeflow.org/solo"}), "pytorchjob/solo held\n");
    EXPECT_EQ(api().get(kind, "solo")["spec"].json(), R"({"runPolicy":{"suspend":true}})");
    api().remove(kind, "solo");
  }

  void hold_a_group_of_pods() {
    api().create(pod_group({.name = "flock", .pods = 2, .gpus = 0, .queue = "team"}));
    ASSERT_TRUE(binds("flock", 2));
    ASSERT_TRUE(gets_condition("flock", "Admitted", "Admitted"));
    EXPECT_THAT(failure({"requeue", "flock"}), HasSubstr("nothing would be left to queue"));
    EXPECT_EQ(output({"hold", "-l", "app=flock"}),
              "pod/flock-0 held; its running pods are deleted for good\n");
    ASSERT_TRUE(binds("flock", 0));
  }

  void refuse_what_cannot_be_held() {
    const std::string pod = live_pods("train").at(0).name();
    EXPECT_EQ(failure({"release", "trian", "jbo/train", "lone-0", pod, "solo"}),
              "error: found no work \"trian\" from the namespace default; did you mean train?\n"
              "error: \"jbo\" is no kind of work; did you mean job?\n"
              "error: pod/lone-0: it has no queue, and a pod cannot be suspended\n"
              "job/solo is not held\n"
              "error: pod/" +
                  pod + ": it is a part of job/train; name that\n");
    EXPECT_THAT(failure({"hold", "-n", "kube-system", "train"}), HasSubstr("found no work"));
    EXPECT_THAT(failure({"hold", "-l", "no=such"}), HasSubstr("found no work with no=such"));
    EXPECT_THAT(failure({"hold", "\x1b[2J"}), Not(HasSubstr("\x1b")));
    output({"hold"}, 2);
  }

  void stop_queues() {
    EXPECT_EQ(failure({"stop", "team"}),
              "error: team could be clusterqueue/team or localqueue/team\n");
    EXPECT_EQ(output({"stop", "lq/team"}), "localqueue/team stopped\n");
    EXPECT_EQ(api().get({kWorkload.api_version, "LocalQueue"}, "team")["spec"]["stopPolicy"].text(),
              "Hold");
    EXPECT_EQ(output({"stop", "--drain", "clusterqueue/team"}),
              "clusterqueue/team stopped; its running work is evicted\n");
    ASSERT_TRUE(binds("train", 0));
    EXPECT_EQ(output({"resume", "cq/team", "lq/team"}),
              "clusterqueue/team resumed\nlocalqueue/team resumed\n");
    ASSERT_TRUE(binds("train", 2));
  }

  void leave_nothing_held_while_muster_is_down() {
    EXPECT_THAT(failure({"requeue", "--timeout=0s", "train", "solo"}),
                ContainsRegex("for Muster to evict it.*for Muster to resume it"));
    EXPECT_TRUE(is_active("train"));
    EXPECT_FALSE(is_suspended("solo"));

    sandbox::Process requeue(command({"requeue", "train"}), folder().path() / "requeue.log");
    ASSERT_TRUE(workload_becomes("train", has_field({"spec", "active"}, "false")));
    requeue.signal(SIGINT);
    EXPECT_EQ(requeue.wait(), 1);
    EXPECT_THAT(requeue.log(), HasSubstr("interrupted"));
    EXPECT_TRUE(is_active("train"));

    // With this annotation, Muster would resume the Job.
    api().patch(kJob, "solo",
                "{metadata: {annotations: {muster.dev/released: x}}, spec: {suspend: true}}");
    EXPECT_THAT(output({"hold", "solo"}), StartsWith("job/solo held"));
    EXPECT_FALSE(api().get(kJob, "solo")["metadata"]["annotations"]["muster.dev/released"]);

    EXPECT_THAT(failure({"stop", "--timeout=0s", "research"}), HasSubstr("CloseQueue"));
    EXPECT_THAT(api().list({"bus.volcano.sh/v1alpha1", "Command"}), testing::IsEmpty());
  }

  void command_volcano() {
    api().create(absl::StrReplaceAll(example("volcano"), {{"nvidia.com/gpu: 8", "cpu: 1"}}));
    ASSERT_TRUE(binds("mpi", 3));
    const std::string label = "job.batch.volcano.sh/mpi";
    EXPECT_EQ(output({"hold", "mpi"}), label + " held; its running pods are evicted\n");
    ASSERT_TRUE(binds("mpi", 0));
    EXPECT_THAT(failure({"stop", "--drain", "research"}), HasSubstr("cannot be drained"));
    EXPECT_EQ(output({"stop", "research"}), "queue/research stopped\n");
    EXPECT_EQ(output({"stop", "research"}), "queue/research is stopped already\n");
    EXPECT_EQ(output({"resume", "queue/research"}), "queue/research resumed\n");
    EXPECT_EQ(output({"release", "vcjob/mpi"}), label + " released\n");
    ASSERT_TRUE(binds("mpi", 3));
    expect_requeue("mpi", "mpi", label + " requeued\n");
    EXPECT_THAT(failure({"hold", "mpi"}), HasSubstr("raise its maxRetry"));
  }

  // By name: the nodes of its pods, and why it waits.
  static std::map<std::string, std::pair<std::multiset<std::string>, std::string>> simulate(
      const std::vector<std::string>& files) {
    std::vector<std::string> words = {"simulate", "--until=1m", "-o", "json"};
    for (const std::string& file : files) words.insert(words.end(), {"-f", file});
    const Object report(run_muster(words).output);
    std::map<std::string, std::pair<std::multiset<std::string>, std::string>> outcomes;
    for (const formats::Value& workload : report["workloads"].items()) {
      auto& [nodes, reason] = outcomes[workload["name"].text()];
      for (const formats::Value& pod : workload["pods"].items()) nodes.insert(pod["node"].text());
      reason = workload["reason"].text();
    }
    return outcomes;
  }

 private:
  std::string kubeconfig_;
};

constexpr const char* kQuickToStop = "schedulerName: muster, terminationGracePeriodSeconds: 0";

TEST_F(Admin, WorkIsHeldReleasedAndRequeuedAndQueuesAreStopped) {
  start_cluster();
  sandbox::SchedulerProcess& scheduler = start_with_webhook({"--scheduler-names=volcano"});
  api().create(gpu_queue("team", 16) +
               indexed_job({.name = "train", .pods = 2, .spec = kQuickToStop, .queue = "team"}) +
               indexed_job({.name = "solo", .spec = kQuickToStop}) + lone_pods({"lone"}));
  ASSERT_TRUE(binds("train", 2));
  ASSERT_TRUE(binds("solo", 1));
  api().create(indexed_job({.name = "next", .queue = "team"}));
  ASSERT_TRUE(workload_becomes("next", exists()));
  api().patch(kJob, "train", "{metadata: {labels: {sweep: '7'}}}");

  ASSERT_NO_FATAL_FAILURE(hold_queued_work());
  ASSERT_NO_FATAL_FAILURE(hold_work_with_no_queue());
  hold_a_framework();
  refuse_what_cannot_be_held();
  api().remove(kJob, "next");
  ASSERT_NO_FATAL_FAILURE(stop_queues());
  ASSERT_NO_FATAL_FAILURE(hold_a_group_of_pods());
  ASSERT_NO_FATAL_FAILURE(command_volcano());
  scheduler.process().signal(SIGTERM);
  scheduler.process().wait();
  leave_nothing_held_while_muster_is_down();
}

TEST_F(Admin, ASnapshotRepeatsTheClusterAndAnswersWhatIf) {
  start_cluster();
  sandbox().start_scheduler({"--leader-elect=false"});
  const std::string secrets = fmt::format(
      "schedulerName: muster, volumes: [{{name: v, csi: {{driver: d, volumeAttributes: {{k: "
      "{0}}}}}}}], "
      "initContainers: [{{name: i, image: {0}, args: [{0}], env: [{{name: K, value: {0}}}]}}]",
      kPlanted);
  const std::string note = fmt::format("example.com/token: {}", kPlanted);
  api().create(gpu_queue("team", 16) + indexed_job({.name = "train",
                                                    .pods = 2,
                                                    .annotations = note,
                                                    .spec = secrets,
                                                    .queue = "team",
                                                    .own_annotations = note}));
  ASSERT_TRUE(binds("train", 2));
  api().create(indexed_job({.name = "next", .spec = secrets, .queue = "team"}) +
               indexed_job({.name = "wide", .pods = 3, .annotations = kRequireRack}));
  std::map<std::string, std::string> reasons;
  const auto read_reasons = [&] {
    const Object record = workload_of("next");
    reasons["next"] = dialects::find_condition(record["status"], "QuotaReserved")["message"].text();
    for (const Object& pod : live_pods("wide")) reasons["wide"] = wait_message(pod);
    return reasons;
  };
  ASSERT_TRUE(eventually(read_reasons, ElementsAre(Pair("next", HasSubstr("team")),
                                                   Pair("wide", StartsWith("needs")))));
  ASSERT_THAT(workload_of("train").json(), HasSubstr(kPlanted));

  const std::string file = folder().write("now.json", "an older one");
  EXPECT_THAT(output({"snapshot", "-o", file}), testing::MatchesRegex("saved [0-9]+ objects .*"));
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(file).permissions(), perms::owner_read | perms::owner_write);
  const std::string text = formats::read_file(file);
  EXPECT_THAT(text, StartsWith(R"({"apiVersion":"snapshot.muster.dev/v1")"));
  EXPECT_THAT(text, Not(testing::AnyOf(HasSubstr(kPlanted), HasSubstr("managedFields"))));

  const auto same = simulate({file});
  EXPECT_THAT(same.at("train").first, testing::UnorderedElementsAreArray(nodes_of("train")));
  for (const auto& [job, live] : reasons) {
    EXPECT_THAT(same.at(job).first, testing::IsEmpty());
    EXPECT_THAT(same.at(job).second, StartsWith(live.substr(0, live.find("; no start"))));
  }
  const auto grown =
      simulate({file, folder().write("more.yaml", rack("b0-r9", 3) + gpu_queue("team", 24))});
  EXPECT_THAT(grown.at("wide").first, ElementsAre("b0-r9-n0", "b0-r9-n1", "b0-r9-n2"));
  EXPECT_THAT(grown.at("next").first, SizeIs(1));

  EXPECT_THAT(failure({"snapshot", "-o", folder().path()}), HasSubstr("not a regular file"));
  log_in_as_guest();
  EXPECT_THAT(failure({"snapshot", "-o", file}), HasSubstr("you may list none"));
  EXPECT_EQ(formats::read_file(file), text);
  api().create(R"(
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: guest},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kube-scheduler"},
 subjects: [{kind: ServiceAccount, name: guest, namespace: kube-system}]})");
  ASSERT_TRUE(eventually([&] { return run_program(command({"snapshot"})); }, has_succeeded()));
  EXPECT_THAT(output({"snapshot", "-o", file}),
              HasSubstr("warning: left out clusterqueues.kueue.x-k8s.io, which you may not list"));
}

constexpr const char* kAilments = R"(
{apiVersion: apps/v1, kind: Deployment, metadata: {name: manager}, spec: {
  selector: {matchLabels: {app: manager}}, template: {metadata: {labels: {app: manager}},
  spec: {containers: [{name: main, image: "registry.k8s.io/kueue/kueue:v0.14.0"}]}}}}
---
{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: volcano},
 spec: {holderIdentity: a, leaseDurationSeconds: 15, renewTime: "2100-01-01T00:00:00.000000Z"}}
---
{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: old.kueue.x-k8s.io},
 spec: {holderIdentity: a, leaseDurationSeconds: 15, renewTime: "2020-01-01T00:00:00.000000Z"}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration,
 metadata: {name: queues}, webhooks: [{name: mclusterqueue.kb.io, sideEffects: None,
 admissionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: absent}}}]}
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.views.muster.dev},
 spec: {group: views.muster.dev, version: v1, groupPriorityMinimum: 1, versionPriority: 1,
        service: {namespace: default, name: absent}}}
)";

TEST_F(Admin, TheDoctorFindsEachAilment) {
  start_cluster(/*with_controllers=*/false);
  std::string report = failure({"doctor"});
  EXPECT_THAT(report, ContainsRegex("permissions +unknown +found no service account"));
  EXPECT_THAT(report, ContainsRegex("lease +failed +there is no Lease"));
  EXPECT_THAT(report, ContainsRegex("webhook +warning +it is not registered"));

  // As under the chart, it may not create webhook configurations.
  api().create(absl::StrReplaceAll(formats::read_file(MUSTER_SOURCE "/deploy/rbac.yaml"),
                                   {{"  verbs: [create]\n", "  verbs: [get]\n"}}));
  sandbox::SchedulerProcess& scheduler = sandbox().start_scheduler(sandbox().webhook_flags());
  ASSERT_TRUE(eventually([&] { return run_program(command({"doctor"})); }, has_succeeded()));
  report = output({"doctor"});
  for (const std::string check : {"permissions", "crds", "lease", "webhook", "topology", "rivals"})
    EXPECT_THAT(report, ContainsRegex(check + " +ok "));
  EXPECT_THAT(report, ContainsRegex("views +warning +`muster get` needs"));
  EXPECT_THAT(failure({"doctor", "--account=default/default"}),
              HasSubstr("default/default may not list limitranges, watch limitranges"));

  scheduler.process().signal(SIGTERM);
  scheduler.process().wait();
  api().create(kAilments);
  api().patch(kNode, "b0-r1-n0", "{metadata: {labels: {example.com/rack: null}}}");
  api().remove({"rbac.authorization.k8s.io/v1", "RoleBinding"}, "kube-system/muster");
  api().remove({"apiextensions.k8s.io/v1", "CustomResourceDefinition"}, "cohorts.kueue.x-k8s.io");
  ASSERT_TRUE(eventually([&] { return report = failure({"doctor"}); },
                         HasSubstr("the cluster lacks cohorts.kueue.x-k8s.io. Fix:")));
  for (const char* line :
       {"permissions +failed +kube-system/muster may not create leases",
        "lease +failed +nobody renews the Lease kube-system/muster",
        "webhook +failed +no queued work can be created", "views +warning +[^\n]* is unavailable",
        "topology +failed +in the Topology network, b0-r1-n0 lacks example.com/rack\\. Fix",
        "error: 6 checks failed"})
    EXPECT_THAT(report, ContainsRegex(line));
  EXPECT_THAT(report, HasSubstr("found Kueue's Deployment default/manager, Kueue's webhook queues, "
                                "Volcano's Lease default/volcano. Fix:"));

  log_in_as_guest();
  report = failure({"doctor"});
  for (const std::string check : {"permissions", "lease", "webhook", "views", "topology", "rivals"})
    EXPECT_THAT(report, ContainsRegex(check + " +unknown +you may not"));
}

// Serves manifests as lists of two to a page, with a secret wherever one could hide. A real API
// server would refuse many of them, and lacks most of their CRDs.
class PlantedLists {
 public:
  PlantedLists(const std::string& manifests, const Settings& settings) : catalog_(settings) {
    formats::read_documents(manifests, "manifests", [&](const formats::Value& object, const auto&) {
      const dialects::Kind* kind = catalog_.find(object);
      if (!kind) return;
      const dialects::Object blank = kind->blank({});
      const bool is_open = std::holds_alternative<dialects::FrameworkJob>(blank) ||
                           kind->name == "Job" || kind->name == "Pod";
      plant(lists_[kind].emplace_back(dialects::copy_of(object)), is_open);
    });
    server_.set_tcp_nodelay(true).set_keep_alive_max_count(1000);
    server_.Get(".*", std::bind_front(&PlantedLists::answer, this));
    port_ = server_.bind_to_any_port("127.0.0.1");
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    while (!server_.is_running()) std::this_thread::yield();
  }
  PlantedLists(const PlantedLists&) = delete;
  PlantedLists& operator=(const PlantedLists&) = delete;
  ~PlantedLists() { server_.stop(); }

  std::string kubeconfig() const {
    return fmt::format(
        "{{current-context: c, contexts: [{{name: c, context: {{cluster: c}}}}], "
        "clusters: [{{name: c, cluster: {{server: 'http://127.0.0.1:{}'}}}}]}}",
        port_);
  }

  // In the order in which a snapshot has them.
  std::string documents() const {
    std::string text;
    for (const auto& [kind, list] : lists_) {
      for (const boost::json::value& object : list) text += "\n---\n" + serialize(object);
    }
    return text;
  }

 private:
  static void plant(boost::json::value& value, bool is_open) {
    if (value.is_array()) {
      for (boost::json::value& item : value.get_array()) plant(item, is_open);
    }
    if (!value.is_object()) return;
    for (auto& field : value.get_object()) {
      boost::json::value& inner = field.value();
      plant(inner, is_open);
      if (field.key() == "metadata")
        dialects::mapping_at(inner, {"annotations"})["note"] = kPlanted;
      if (field.key() == "spec" && is_open)
        dialects::mapping_at(inner, {"conf"})["name"] = kPlanted;
    }
    if (value.get_object().contains("image")) value.get_object()["args"] = {kPlanted, kPlanted};
  }

  void answer(const httplib::Request& request, httplib::Response& response) const {
    response.status = request.path.starts_with("/api/") ? 200 : 404;
    response.body = "{}";
    for (const auto& [kind, list] : lists_) {
      const std::string root =
          kind->group.empty() ? "/api/" : fmt::format("/apis/{}/", kind->group);
      if (!request.path.starts_with(root) ||
          !request.path.ends_with(fmt::format("/{}", kind->plural)) ||
          !request.get_param_value("fieldSelector").ends_with(kind->only_name))
        continue;
      const size_t first = std::stoul('0' + request.get_param_value("continue"));
      const size_t end = std::min(first + 2, list.size());
      boost::json::value page = {{"items", boost::json::array(&list[first], list.data() + end)}};
      if (end < list.size())
        dialects::mapping_at(page, {"metadata"})["continue"] = std::to_string(end);
      response.status = 200;
      response.body = serialize(page);
    }
  }

  dialects::Catalog catalog_;
  std::map<const dialects::Kind*, boost::json::array> lists_;
  httplib::Server server_;
  int port_ = 0;
  std::jthread thread_;
};

void expect_faithful_snapshot(const std::string& manifests, const std::string& configuration) {
  const sandbox::TemporaryFolder folder;
  const std::string config = folder.write("config.yaml", configuration);
  Settings settings;
  dialects::read_configuration(config, settings);
  const PlantedLists lists(manifests, settings);
  const Result saved = run_muster(
      {"snapshot", "--config", config, "--kubeconfig", folder.write("k", lists.kubeconfig())});
  ASSERT_EQ(saved.exit_code, 0) << saved.output;
  ASSERT_THAT(lists.documents(), HasSubstr(kPlanted));
  EXPECT_THAT(saved.output, Not(HasSubstr(kPlanted)));

  const auto report = [&](const std::string& text) {
    const Result result = run_muster({"simulate", "--config", config, "--until=1d", "-o", "json",
                                      "-f", folder.write("input.yaml", text)});
    EXPECT_EQ(result.exit_code, 0) << result.output;
    return result.output.substr(result.output.find("\"workloads\""));
  };
  const std::string clock = Object(saved.output)["items"].items().at(0).json();
  EXPECT_EQ(report(saved.output), report(clock + lists.documents()));
}

// These fail when Muster comes to read a field that src/tools/admin/kept_fields.cpp lacks.
TEST(AdminSnapshot, ChangesTheOutcomeOfNoScenario) {
  for (const std::string& name : scenario_names()) {
    SCOPED_TRACE(name);
    const ScenarioFile scenario(name);
    expect_faithful_snapshot(scenario.manifests, scenario.settings);
  }
}

TEST(AdminSnapshot, KeepsWhatEachKindOfWorkAsksForAndNoSecret) {
  const std::string cluster = topology() + rack("b0-r0", 4) + rack("b0-r1", 4) + "---\n" +
                              formats::read_file(example_path("team.yaml")) + "\n---\n" +
                              std::string(dialects::gpu_flavor_manifest()) + "\n---\n";
  for (const auto& file : std::filesystem::directory_iterator(example_path("kinds"))) {
    SCOPED_TRACE(file.path());
    expect_faithful_snapshot(cluster + formats::read_file(file), "{}");
  }
  expect_faithful_snapshot(cluster + formats::read_file(example_path("custom-kind/sweep.yaml")),
                           formats::read_file(example_path("custom-kind/config.yaml")));
  expect_faithful_snapshot(cluster + R"(
apiVersion: workload.codeflare.dev/v1beta2
kind: AppWrapper
metadata: {name: wrapped, labels: {kueue.x-k8s.io/queue-name: team}}
spec:
  components:
  - template: {apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {name: hunter2}}
  - template: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {format: hunter2}}
  - podSets: [{path: template.spec.pods, replicas: 2}]
    template: {apiVersion: example.com/v1, kind: Other, metadata: {name: a}, spec: {pods: {spec: {
      containers: [{name: main, image: hunter2, resources: {limits: {nvidia.com/gpu: 8}}}]}}}}
)",
                           "{}");
}

}  // namespace
}  // namespace muster::test
