#include <csignal>
#include <thread>

#include "e2e/cluster_test.h"
#include "harness/command.h"

namespace muster::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;
using testing::StartsWith;

const Kind kMutatingHooks{"admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"};
const Kind kValidatingHooks{"admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"};
const Kind kPeersApi{"apiregistration.k8s.io/v1", "APIService"};
const Kind kPeersCrd{"apiextensions.k8s.io/v1", "CustomResourceDefinition"};
const Kind kPeersLease{"coordination.k8s.io/v1", "Lease"};
const Kind kPeersConfig{"v1", "ConfigMap"};

constexpr const char* kQueuesCrd = "clusterqueues.kueue.x-k8s.io";
constexpr const char* kKueuesFinalizer = "kueue.x-k8s.io/resource-in-use";

// No other scheduler runs here: each test creates what one leaves behind when it is stopped.
class Migration : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    start({.cluster = {.blocks = 1, .racks_per_block = 1, .nodes_per_rack = 2}});
    api().create(R"(
- {apiVersion: v1, kind: Namespace, metadata: {name: peer}}
- apiVersion: v1
  kind: Service
  metadata: {name: hooks, namespace: peer}
  spec: {type: ExternalName, externalName: localhost}
)");
  }

  const sandbox::TemporaryFolder& folder() { return sandbox().control_plane().folder(); }
  std::filesystem::path save() { return folder().path() / "save.json"; }

  std::string migrate(std::vector<std::string> words, int exit_code = 0) {
    words.insert(words.begin(),
                 {"migrate", "--save=" + save().string(),
                  "--kubeconfig=" + sandbox().control_plane().kubeconfig().string()});
    const Result result = run_muster(std::move(words));
    EXPECT_EQ(result.exit_code, exit_code) << result.output;
    return result.output;
  }

  std::string dead_service() const {
    return fmt::format("service: {{namespace: peer, name: hooks, port: {}}}", dead_port_.number());
  }

  // Leaves a dead webhook, which blocks every write of a pod.
  void leave_webhook(const Kind& kind, const std::string& name) {
    api().create(fmt::format(R"(
apiVersion: {}
kind: {}
metadata: {{name: peer}}
webhooks:
- name: {}
  clientConfig: {{{}}}
  rules: [{{apiGroups: [''], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}}]
  admissionReviewVersions: [v1]
  sideEffects: None
)",
                             kind.api_version, kind.name, name, dead_service()));
    ASSERT_TRUE(eventually([&] { return answer_to_a_pod(); }, Not(is_accepted())));
  }

  std::string answer_to_a_pod() {
    return describe(api().client().call({"POST", "/api/v1/namespaces/default/pods?dryRun=All",
                                         lone_pods({.name = "probe"}), "application/yaml"}));
  }

  static testing::Matcher<const std::string&> is_accepted() { return StartsWith("HTTP 201"); }

  void leave_lease(const std::string& name) {
    api().create(
        fmt::format("{{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {{name: {}, "
                    "namespace: peer}},"
                    " spec: {{holderIdentity: old, leaseDurationSeconds: 2000000000,"
                    " renewTime: '2020-01-01T00:00:00.000000Z'}}}}",
                    name));
  }

  void end_lease(const std::string& name) {
    api().patch(kPeersLease, "peer/" + name, "spec: {leaseDurationSeconds: 15}");
  }

  void leave_crd(const std::string& name) {
    api().patch(kPeersCrd, name, "metadata: {labels: {app.kubernetes.io/managed-by: Helm}}");
  }

  std::string answer_to_deleting(const Kind& kind, const std::string& name) {
    return api().client().call({"DELETE", api().path(kind, name) + "?dryRun=All"}).body;
  }

  static testing::Matcher<const std::string&> is_guarded() {
    return HasSubstr("Muster's queues or jobs would go");
  }

  // Binds pods as the other scheduler would have.
  void bind_by_hand(const std::string& app, const std::string& node) {
    ASSERT_TRUE(eventually([&] { return live_pods(app); }, Not(IsEmpty())));
    const std::string name = live_pods(app)[0].name();
    api().client().require(
        {"POST", api().path(kPod, name) + "/binding",
         fmt::format(R"({{"metadata":{{"name":"{}"}},"target":{{"name":"{}"}}}})", name, node)});
  }

  std::string node_name(size_t index) { return api().list(kNode).at(index).name(); }

  std::set<std::string> pod_uids(const std::string& app) {
    std::set<std::string> uids;
    for (const Object& pod : live_pods(app)) uids.insert(pod["metadata"]["uid"].text());
    return uids;
  }

  // Waits until the pod runs first, so that its kubelet does not overwrite the status.
  void finish(const std::string& pod) {
    ASSERT_TRUE(becomes(kPod, pod, has_field({"status", "phase"}, "Running")));
    api().patch_status(kPod, pod, "status: {phase: Succeeded}");
  }

  sandbox::SchedulerProcess& start_muster(std::vector<std::string> flags = {}) {
    std::ranges::copy(sandbox().webhook_flags(), std::back_inserter(flags));
    flags.push_back(sandbox().views_flag());
    sandbox::SchedulerProcess& scheduler = sandbox().start_scheduler(flags);
    EXPECT_TRUE(comes_to_suspend({.name = "probe", .queue = "any"}));
    return scheduler;
  }

  static void stop_muster(sandbox::SchedulerProcess& scheduler) {
    scheduler.process().signal(SIGTERM);
    scheduler.process().wait();
  }

  // A Job of one pod, with the Workload that Kueue would have made.
  void leave_queued_job(const std::string& name, bool is_admitted) {
    const Work work{.name = name, .spec = "", .queue = "team"};
    api().create(indexed_job(work) + (is_admitted ? "" : "  suspend: true\n"));
    const Object job = api().get(kJob, name);
    api().create(fmt::format(R"(
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  name: job-{0}
  finalizers: [{1}]
  ownerReferences: [{{apiVersion: batch/v1, kind: Job, name: {0}, uid: {2}, controller: true}}]
spec: {{queueName: team, priority: 0, podSets: [{{name: main, count: 1, template: {3}}}]}}
)",
                             name, kKueuesFinalizer, job["metadata"]["uid"].text(),
                             job["spec"]["template"].json()));
    if (!is_admitted) return;
    api().patch_status(kWorkload, "job-" + name, R"(
status:
  admission:
    clusterQueue: team
    podSetAssignments:
    - {name: main, count: 1, flavors: {nvidia.com/gpu: gpu}, resourceUsage: {nvidia.com/gpu: '8'}}
  conditions:
  - {type: QuotaReserved, status: 'True', reason: QuotaReserved, lastTransitionTime: &t '2020-01-01T00:00:00Z'}
  - {type: Admitted, status: 'True', reason: Admitted, lastTransitionTime: *t}
)");
  }

  // Two Jobs run and two wait, and a finalizer keeps a deleted pod.
  void leave_kueue() {
    api().create(gpu_queue("team", 16));
    api().patch(kClusterQueue, "team",
                fmt::format("metadata: {{finalizers: [{}, example.com/own]}}", kKueuesFinalizer));
    for (size_t index = 0; const char* name : {"long", "short"}) {
      leave_queued_job(name, true);
      bind_by_hand(name, node_name(index++));
    }
    leave_queued_job("older", false);
    // Creation times have whole seconds.
    std::this_thread::sleep_for(std::chrono::seconds(1));
    leave_queued_job("newer", false);
    api().create(lone_pods({.name = "stuck", .gpus = 0, .spec = ""}));
    api().patch(kPod, "stuck-0", "metadata: {finalizers: [kueue.x-k8s.io/managed]}");
    api().remove(kPod, "stuck-0");
    leave_crd(kQueuesCrd);
    api().patch(kPeersCrd, kQueuesCrd,
                fmt::format("spec: {{conversion: {{strategy: Webhook, webhook: {{"
                            "conversionReviewVersions: [v1], clientConfig: {{{}}}}}}}}}",
                            dead_service()));
    api().create(fmt::format(
        "{{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {{name: "
        "v1beta2.visibility.kueue.x-k8s.io}}, spec: {{group: visibility.kueue.x-k8s.io, version: "
        "v1beta2, groupPriorityMinimum: 100, versionPriority: 100, {}}}}}",
        dead_service()));
    leave_webhook(kMutatingHooks, "mclusterqueue.kb.io");
    leave_webhook(kValidatingHooks, "vclusterqueue.kb.io");
  }

  int status_of_old_queues() {
    return api().client().call({.path = "/apis/kueue.x-k8s.io/v1beta1/clusterqueues"}).status;
  }

  void expect_kueue_gone() {
    EXPECT_TRUE(eventually([&] { return std::pair(answer_to_a_pod(), status_of_old_queues()); },
                           Pair(is_accepted(), 404)));
    EXPECT_TRUE(
        eventually([&] { return answer_to_deleting(kPeersCrd, kQueuesCrd); }, is_guarded()));
    EXPECT_THAT(answer_to_deleting(kPeersCrd, "queues.scheduling.volcano.sh"), Not(is_guarded()));
    EXPECT_FALSE(api().get(kPeersApi, "v1beta2.visibility.kueue.x-k8s.io"));
    EXPECT_FALSE(api().get(kPod, "stuck-0"));
    EXPECT_THAT(api().get(kClusterQueue, "team")["metadata"]["finalizers"].texts(),
                ElementsAre("example.com/own"));
  }

  void expect_kueue_back(const std::string& crd_spec) {
    EXPECT_FALSE(api().get(kMutatingHooks, "muster"));
    EXPECT_FALSE(api().get(kValidatingHooks, "muster"));
    EXPECT_FALSE(api().get(kPeersApi, "v1.views.muster.dev"));
    EXPECT_TRUE(api().get(kMutatingHooks, "peer"));
    EXPECT_TRUE(api().get(kValidatingHooks, "peer"));
    EXPECT_TRUE(api().get(kPeersApi, "v1beta2.visibility.kueue.x-k8s.io"));
    EXPECT_EQ(api().get(kPeersCrd, kQueuesCrd)["spec"].json(), crd_spec);
    EXPECT_TRUE(
        eventually([&] { return answer_to_deleting(kPeersCrd, kQueuesCrd); }, Not(is_guarded())));
    for (const char* name : {"job-long", "job-older"}) {
      const Object workload = api().get(kWorkload, name);
      EXPECT_EQ(workload["status"]["admission"]["clusterQueue"].text(), "team");
      EXPECT_THAT(workload["metadata"]["finalizers"].texts(), ElementsAre(kKueuesFinalizer));
    }
  }

 private:
  sandbox::Port dead_port_;
};

TEST_F(Migration, KueuesJobsKeepTheirPodsAndTheirPlacesOnTheWayInAndBack) {
  leave_kueue();
  const std::set<std::string> running = pod_uids("long");
  const std::string crd_spec = api().get(kPeersCrd, kQueuesCrd)["spec"].json();
  EXPECT_THAT(migrate({"--from=kueue"}),
              AllOf(HasSubstr("remove Kueue's finalizer: Pod default/stuck-0, ClusterQueue team"),
                    HasSubstr("this is a preview")));
  EXPECT_THAT(answer_to_a_pod(), Not(is_accepted()));
  EXPECT_FALSE(exists(save()));

  migrate({"--from=kueue", "--apply"});
  expect_kueue_gone();
  EXPECT_EQ(status(save()).permissions(),
            std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
  EXPECT_THAT(migrate({"--from=kueue", "--apply"}), HasSubstr("made 0 changes"));

  sandbox().control_plane().start_kube_scheduler();
  sandbox::SchedulerProcess& muster = start_muster();
  ASSERT_TRUE(comes_to_use_gpus("team", "16"));
  finish(live_pods("short").at(0).name());
  ASSERT_TRUE(binds("older", 1));
  EXPECT_THAT(live_pods("newer"), IsEmpty());
  const std::set<std::string> started = pod_uids("older");
  api().create(indexed_job({.name = "late", .spec = "", .queue = "team"}) +
               lone_pods({.name = "gated", .spec = "schedulerName: other", .queue = "team"}));
  EXPECT_THAT(migrate({"--to=kueue", "--apply"}, 1), HasSubstr("Muster still runs"));
  EXPECT_TRUE(api().get(kMutatingHooks, "muster"));

  stop_muster(muster);
  EXPECT_THAT(migrate({"--to=kueue", "--apply"}),
              HasSubstr("Must be submitted again:\n"
                        "  Job default/late: it names the scheduler muster\n"
                        "Runs on, but would get no further pod:\n"
                        "  Job default/older: its template has Muster's gate\nAfterwards"));
  expect_kueue_back(crd_spec);
  EXPECT_EQ(api().get(kPod, "gated-0")["metadata"]["labels"]["kueue.x-k8s.io/managed"].text(),
            "true");
  EXPECT_EQ(pod_uids("long"), running);
  EXPECT_EQ(pod_uids("older"), started);
  EXPECT_THAT(migrate({"--to=kueue", "--apply"}), HasSubstr("made 0 changes"));
}

TEST_F(Migration, RefusalsChangeNothingAndAnInterruptedRunGoesOnWithItsFirstSave) {
  leave_kueue();
  const std::string crd_spec = api().get(kPeersCrd, kQueuesCrd)["spec"].json();
  const auto refusal = [&](const std::string& flag = "--accept-losses") {
    return migrate({"--from=kueue", "--apply", flag}, 1);
  };
  leave_lease("c1f6bfd2.kueue.x-k8s.io");
  EXPECT_THAT(refusal(), HasSubstr("wait for: Lease peer/c1f6bfd2.kueue.x-k8s.io"));
  end_lease("c1f6bfd2.kueue.x-k8s.io");
  api().patch_status(kPeersCrd, kQueuesCrd, "status: {storedVersions: [v1beta1, v1beta2]}");
  EXPECT_THAT(refusal(), HasSubstr("may still be stored as v1beta1"));
  api().patch_status(kPeersCrd, kQueuesCrd, "status: {storedVersions: [v1beta2]}");
  api().patch(kWorkload, "job-newer", "spec: {preemptionGates: [{name: wait}]}");
  const std::string config =
      folder().write("kueue.yaml",
                     "{apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration, "
                     "webhook: {port: 9443}, waitForPodsReady: {blockAdmission: true}}");
  EXPECT_THAT(refusal("--config=" + config),
              AllOf(HasSubstr("job-newer: Muster does not honour preemptionGates"),
                    HasSubstr("kueue.yaml: Muster does not honour blockAdmission"),
                    Not(HasSubstr("honour webhook"))));
  EXPECT_FALSE(exists(save()));
  const std::string newer = R"({"kind": "MusterMigration", "version": 2})";
  folder().write("save.json", newer);
  EXPECT_THAT(refusal(), HasSubstr("it has the format version 2"));
  EXPECT_EQ(formats::read_file(save()), newer);
  EXPECT_THAT(answer_to_a_pod(), Not(is_accepted()));
  std::filesystem::remove(save());

  // This account may not edit pods, so its run ends halfway.
  api().create(R"(
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: half, namespace: kube-system}}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: half}
  rules:
  - {apiGroups: ['*'], resources: ['*'], verbs: [get, list, create, delete]}
  - {apiGroups: [apiextensions.k8s.io], resources: ['*'], verbs: [patch]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: half}
  roleRef: {kind: ClusterRole, name: half}
  subjects: [{kind: ServiceAccount, name: half, namespace: kube-system}]
)");
  const std::string half =
      folder().write("half.yaml", kubeconfig_of(sandbox().control_plane(), "half"));
  const std::vector<std::string> as_half = {"migrate",
                                            "--from=kueue",
                                            "--apply",
                                            "--accept-losses",
                                            "--save=" + save().string(),
                                            "--kubeconfig=" + half};
  ASSERT_TRUE(
      eventually([&] { return run_muster(as_half).output; }, HasSubstr("made 6 of 12 changes")));
  EXPECT_THAT(migrate({"--from=kueue", "--apply", "--accept-losses"}), HasSubstr("made 6 changes"));
  expect_kueue_gone();
  EXPECT_THAT(migrate({"--to=volcano"}, 1), HasSubstr("it is of a migration from kueue"));
  std::filesystem::rename(save(), folder().path() / "aside");
  EXPECT_THAT(migrate({"--to=kueue", "--apply"}, 1), HasSubstr("there is no save at"));
  std::filesystem::rename(folder().path() / "aside", save());
  migrate({"--to=kueue", "--apply"});
  EXPECT_EQ(api().get(kPeersCrd, kQueuesCrd)["spec"].json(), crd_spec);
  EXPECT_TRUE(api().get(kMutatingHooks, "peer"));
}

TEST_F(Migration, VolcanosGatedPodStartsAndItsWebhookStaysAwayOnceItIsUninstalled) {
  const std::string volcano = "schedulerName: volcano";
  api().create(
      indexed_job({.name = "long", .spec = volcano}) +
      lone_pods({.name = "gated",
                 .spec = volcano + ", schedulingGates: [{name: "
                                   "scheduling.volcano.sh/queue-allocation-gate}]"}) +
      "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: volcano-scheduler-configmap, "
      "namespace: peer}, data: {volcano-scheduler.conf: 'actions: enqueue, allocate, shuffle'}}");
  bind_by_hand("long", node_name(0));
  const std::set<std::string> running = pod_uids("long");
  leave_crd("queues.scheduling.volcano.sh");
  leave_webhook(kValidatingHooks, "validatepod.volcano.sh");
  leave_lease("volcano");
  EXPECT_THAT(migrate({"--from=volcano", "--apply"}, 1),
              AllOf(HasSubstr("Lease peer/volcano"), HasSubstr("not honour the action shuffle")));
  end_lease("volcano");
  leave_lease("vc-controller-manager");
  EXPECT_THAT(migrate({"--from=volcano", "--accept-losses"}, 1),
              HasSubstr("vc-controller-manager"));
  const std::string config = folder().write("muster.yaml", "volcano: {controllers: false}");
  EXPECT_THAT(migrate({"--from=Volcano", "--apply", "--accept-losses", "--config=" + config}),
              HasSubstr("--scheduler-names=volcano: 3 objects name it"));
  EXPECT_TRUE(eventually(
      [&] { return answer_to_deleting(kPeersCrd, "queues.scheduling.volcano.sh"); }, is_guarded()));
  api().remove({"v1", "Service"}, "peer/hooks");

  sandbox::SchedulerProcess& muster = start_muster({"--scheduler-names=volcano"});
  ASSERT_TRUE(binds("gated", 1));
  api().create(lone_pods({.name = "theirs", .spec = volcano}) + indexed_job({.name = "ours"}));
  ASSERT_TRUE(waits_saying("ours", "are full"));
  stop_muster(muster);
  api().create(
      lone_pods({.name = "held",
                 .spec = volcano + ", schedulingGates: [{name: kueue.x-k8s.io/topology}]"}) +
      indexed_job(
          {.name = "released", .spec = volcano, .own_annotations = "muster.dev/released: 'true'"}) +
      "  suspend: true\n");

  EXPECT_THAT(migrate({"--to=volcano", "--apply"}),
              HasSubstr("Must be submitted again:\n"
                        "  Job default/ours: it names the scheduler muster\n"
                        "Afterwards:\n  install Volcano again"));
  EXPECT_FALSE(api().get(kValidatingHooks, "peer"));
  EXPECT_THAT(api().get(kPod, "held-0")["spec"]["schedulingGates"].items(), IsEmpty());
  EXPECT_EQ(pod_uids("long"), running);
  EXPECT_EQ(api().get(kJob, "released")["spec"]["suspend"].boolean(), false);
  EXPECT_EQ(nodes_of("gated").size(), 1);
  EXPECT_EQ(live_pods("theirs").size(), 1);
}

TEST_F(Migration, OnlyYuniKornsPlaceholdersAreDeleted) {
  const std::string yunikorn = "schedulerName: yunikorn";
  const std::string mark = "yunikorn.apache.org/placeholder: 'true'";
  api().create(lone_pods({.name = "long", .annotations = mark, .spec = yunikorn}) +
               lone_pods({.name = "tg-next", .annotations = mark, .spec = yunikorn}) +
               lone_pods({.name = "next", .spec = yunikorn}) + R"(---
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: yunikorn-defaults, namespace: peer}
  data: {queues.yaml: 'partitions: [{name: default, usergroupresolver: {type: ldap}, queues: [{name: root}]}]'}
- apiVersion: v1
  kind: Pod
  metadata: {name: scheduler, namespace: peer, labels: {app: scheduler}}
  spec: {containers: [{name: main, image: 'apache/yunikorn:scheduler-1.9.0'}], nodeName: b0-r0-n0}
)");
  bind_by_hand("long", node_name(0));
  bind_by_hand("tg-next", node_name(1));
  const std::set<std::string> running = pod_uids("long");
  const std::set<std::string> waiting = pod_uids("next");
  leave_webhook(kMutatingHooks, "admission-webhook.yunikorn.mutate-pods");
  EXPECT_THAT(migrate({"--from=yunikorn", "--apply"}, 1),
              AllOf(HasSubstr("wait for: Pod peer/scheduler"), HasSubstr("usergroupresolver"),
                    HasSubstr("only with yunikorn.namespace: peer")));
  finish("peer/scheduler");
  api().patch(kPeersConfig, "peer/yunikorn-defaults", "data: null");
  EXPECT_THAT(migrate({"--from=yunikorn", "--apply"}),
              HasSubstr("delete the placeholders: Pod default/tg-next-0\n"));
  EXPECT_TRUE(eventually([&] { return answer_to_deleting(kPeersConfig, "peer/yunikorn-defaults"); },
                         is_guarded()));

  sandbox::SchedulerProcess& muster = start_muster({"--scheduler-names=yunikorn"});
  ASSERT_TRUE(binds("next", 1));
  stop_muster(muster);
  EXPECT_THAT(migrate({"--to=yunikorn", "--apply"}), Not(HasSubstr("submitted again")));
  EXPECT_TRUE(api().get(kMutatingHooks, "peer"));
  EXPECT_FALSE(api().get(kPod, "tg-next-0"));
  EXPECT_EQ(pod_uids("long"), running);
  EXPECT_EQ(pod_uids("next"), waiting);
}

}  // namespace
}  // namespace muster::test
