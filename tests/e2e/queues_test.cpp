#include <csignal>

#include <fmt/format.h>

#include "dialects/conditions.h"
#include "e2e/cluster_test.h"

namespace muster::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;
using testing::SizeIs;

const Kind kLocalQueue{"kueue.x-k8s.io/v1beta2", "LocalQueue"};

class Queues : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (!IsSkipped() && !HasFailure()) start({.cluster = {.blocks = 1, .nodes_per_rack = 2}});
  }

  void set_check(const std::string& owner, const std::string& state, const std::string& more = {}) {
    api().patch_status(
        kWorkload, workload_of(owner).name(),
        fmt::format("status: {{admissionChecks: [{{name: budget, state: {}, {}}}]}}", state, more));
  }
};

TEST_F(Queues, AJobGoesThroughTheWebhookToItsEndAndTheStatusesFollow) {
  start_with_webhook();
  api().create(
      gpu_queue("team", 16, "cohortName: org, concurrentAdmissionPolicy: {migration: {}}") +
      indexed_job(
          {.name = "first", .pods = 2, .annotations = kRequireRack, .spec = "", .queue = "team"}));
  ASSERT_TRUE(binds("first", 2));
  EXPECT_EQ(live_pods("first")[0]["spec"]["nodeSelector"]["pool"].text(), "gpu");
  ASSERT_TRUE(gets_condition("first", "PodsReady", "Started"));
  EXPECT_THAT(workload_of("first")["status"]["admission"].json(),
              HasSubstr(R"("roots":["b0-r0-n0","b0-r0-n1"])"));

  api().create(
      indexed_job({.name = "second", .annotations = "muster.dev/runs-for: 1s", .queue = "team"}));
  ASSERT_TRUE(gets_condition("second", "QuotaReserved", "WaitingForQuota"));
  ASSERT_TRUE(becomes(kLocalQueue, "team", has_field({"status", "pendingWorkloads"}, "1")));
  ASSERT_TRUE(comes_to_use_gpus("team", "16"));
  const Object queue = api().get(kClusterQueue, "team");
  EXPECT_TRUE(dialects::has_condition(queue["status"], "Active"));
  EXPECT_THAT(dialects::find_condition(queue["status"], "FieldsIgnored").json(),
              HasSubstr("concurrentAdmissionPolicy"));

  api().remove(kJob, "first");
  EXPECT_TRUE(gets_condition("second", "Finished", "Succeeded"));
  EXPECT_TRUE(eventually([&] { return std::pair(used_gpus("team"), workload_of("first")); },
                         Pair("0", Not(exists()))));
}

TEST_F(Queues, AVictimIsToldWhySpendsNoRetriesAndRunsAgain) {
  start_with_webhook();
  api().create(gpu_queue("a", 16, "cohortName: org, preemption: {reclaimWithinCohort: Any}") +
               gpu_queue("b", 16, "cohortName: org") +
               indexed_job({.name = "borrower", .pods = 3, .queue = "b"}));
  ASSERT_TRUE(gets_condition("borrower", "PodsReady", "Started"));
  const std::string witness = live_pods("borrower")[0].name();
  api().patch(kPod, witness,
              "metadata: {finalizers: [batch.kubernetes.io/job-tracking, example.com/keep]}");

  api().create(pod_group({.name = "owner", .pods = 2, .spec = "", .queue = "a"}));
  ASSERT_TRUE(binds("owner", 2));
  EXPECT_TRUE(gets_condition("borrower", "Preempted", "InCohortReclamation"));
  EXPECT_THAT(
      dialects::find_condition(api().get(kPod, witness)["status"], "DisruptionTarget").json(),
      testing::AllOf(HasSubstr("PreemptionByScheduler"), HasSubstr("preempted by default/owner")));
  EXPECT_FALSE(api().get(kJob, "borrower")["spec"]["template"]["spec"]["nodeSelector"]["pool"]);

  api().remove(kPod, "owner-0");
  api().remove(kPod, "owner-1");
  ASSERT_TRUE(binds("borrower", 3));
  EXPECT_FALSE(api().get(kJob, "borrower")["status"]["failed"]);
  EXPECT_EQ(sandbox().kubelets().rejections(), 0);
}

TEST_F(Queues, AGangIsHandedOverToKubeScheduler) {
  sandbox().control_plane().start_kube_scheduler();
  const sandbox::SchedulerProcess& scheduler = start_with_webhook({"--hand-over"});
  api().create(
      gpu_queue("team", 32) +
      indexed_job({.name = "train",
                   .pods = 4,
                   .gpus = 4,
                   .annotations = kRequireRack,
                   .spec = "",
                   .queue = "team"}) +
      pod_group(
          {.name = "bare", .pods = 2, .annotations = kRequireRack, .spec = "", .queue = "team"}));
  ASSERT_TRUE(binds("train", 4));
  ASSERT_TRUE(binds("bare", 2));
  EXPECT_THAT(racks_of("train"), SizeIs(1));
  EXPECT_THAT(racks_of("bare"), SizeIs(1));
  for (const Object& pod : api().list(kPod)) {
    EXPECT_EQ(pod["spec"]["schedulerName"].text(), "default-scheduler");
    EXPECT_EQ(pod["spec"]["nodeSelector"]["kubernetes.io/hostname"].text(),
              pod["spec"]["nodeName"].text());
  }
  EXPECT_TRUE(reports(scheduler, R"(muster_writes_total{outcome="done",type="bind"} 0)"));
}

TEST_F(Queues, UsageShowsPartsOfGpus) {
  api().patch(kNode, "b0-r0-n0", R"(
metadata: {annotations: {volcano.sh/node-vgpu-register: "GPU-1,10,16000,NVIDIA-T4,true,hami-core:"}})");
  sandbox().start_scheduler();
  api().create(gpu_queue("team", 8) + R"(---
apiVersion: batch/v1
kind: Job
metadata: {name: part, labels: {kueue.x-k8s.io/queue-name: team}}
spec:
  suspend: true
  template:
    metadata: {annotations: {gpu-fraction: "0.25"}}
    spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: main, image: none}]}
)");
  EXPECT_TRUE(comes_to_use_gpus("team", "250m"));
}

TEST_F(Queues, UsageAfterARestartIsWhatItWasBefore) {
  sandbox::Process& first = sandbox().start_scheduler({"--leader-elect=false"}).process();
  api().create(gpu_queue("team", 24) + indexed_job({.name = "job", .pods = 2, .queue = "team"}) +
               lone_pods({.name = "lone", .gpus = 4, .queue = "team"}));
  ASSERT_TRUE(comes_to_use_gpus("team", "20"));
  first.signal(SIGKILL);
  first.wait();
  api().patch_status(kClusterQueue, "team", "status: {flavorsUsage: null}");
  api().create(lone_pods({.name = "excess", .gpus = 5, .queue = "team"}));

  sandbox().start_scheduler({"--leader-elect=false"});
  ASSERT_TRUE(waits_saying("excess", "the queue team has 4 left"));
  EXPECT_TRUE(comes_to_use_gpus("team", "20"));
  EXPECT_THAT(nodes_of("job"), SizeIs(2));
}

TEST_F(Queues, AnAdmissionCheckHoldsSendsBackEditsAndRejects) {
  start_with_webhook();
  api().create(
      gpu_queue("team", 8, "admissionChecksStrategy: {admissionChecks: [{name: budget}]}") + R"(---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: AdmissionCheck, metadata: {name: budget}, spec: {controllerName: example.com/budget}}
)" + indexed_job({.name = "train", .queue = "team"}));
  ASSERT_TRUE(gets_condition("train", "QuotaReserved", "Misconfigured"));
  api().patch_status({kWorkload.api_version, "AdmissionCheck"}, "budget",
                     "status: {conditions: [{type: Active, status: 'True'}]}");
  ASSERT_TRUE(gets_condition("train", "Admitted", "UnsatisfiedAdmissionChecks"));

  set_check("train", "Retry");
  ASSERT_TRUE(gets_condition("train", "Evicted", "QuotaReserved"));
  EXPECT_TRUE(live_pods("train").empty());
  set_check("train", "Ready",
            "podSetUpdates: [{name: main, nodeSelector: {example.com/rack: r1}}]");
  ASSERT_TRUE(binds("train", 1));
  EXPECT_THAT(racks_of("train"), Each("b0-r1"));

  ASSERT_TRUE(gets_condition("train", "PodsReady", "Started"));
  set_check("train", "Rejected");
  ASSERT_TRUE(gets_condition("train", "Admitted", "NoReservation"));
  EXPECT_EQ(workload_of("train")["spec"]["active"].boolean(), false);
}

TEST_F(Queues, PodsThatStayUnreadyAreRetriedAfterABackoffUntilNoRetryIsLeft) {
  const auto file = sandbox().control_plane().folder().write("config.yaml", R"(
waitForPodsReady:
  timeout: 1h
  recoveryTimeout: 1s
  requeuingStrategy: {backoffBaseSeconds: 2, backoffLimitCount: 1}
)");
  start_with_webhook({"--config=" + file.string()});
  api().create(gpu_queue("team", 8) + indexed_job({.name = "train", .queue = "team"}));
  for (const char* reason : {"PodsReadyTimeout", "Deactivated"}) {
    ASSERT_TRUE(gets_condition("train", "PodsReady", "Started"));
    api().patch_status(kPod, live_pods("train")[0].name(),
                       "status: {conditions: [{type: Ready, status: 'False'}]}");
    ASSERT_TRUE(gets_condition("train", "Evicted", reason));
    ASSERT_TRUE(gets_condition("train", "PodsReady", "WaitForStart"));
  }
  api().patch(kWorkload, workload_of("train").name(), "spec: {active: true}");
  EXPECT_TRUE(binds("train", 1));
}

// A suite of its own, which waits for the certificate beside the others.
using Webhook = Queues;

TEST_F(Webhook, GuardsQueuesRotatesItsCertificateAndIsMissedOnlyByQueuedWork) {
  sandbox::SchedulerProcess& scheduler = start_with_webhook({"--webhook-certificate-lifetime=30s"});
  const std::string certificate =
      api().get(kSecret, "kube-system/muster-webhook")["data"]["tls.crt"].text();
  EXPECT_THAT([&] { api().create(gpu_queue("bad", -1)); },
              testing::ThrowsMessage<http::ApiError>(HasSubstr("0 or more")));

  const Work unlabelled{.name = "plain", .spec = ""};
  EXPECT_EQ(state_on_entry(unlabelled), "not suspended");
  api().create(gpu_queue("default", 8));
  EXPECT_TRUE(comes_to_suspend(unlabelled));
  api().remove(kLocalQueue, "default");

  // It must answer without a gap until the first certificate has run out.
  for (int second = 0; second < 31;
       ++second, std::this_thread::sleep_for(std::chrono::seconds(1))) {
    ASSERT_EQ(state_on_entry({.name = "probe", .queue = "any"}), "suspended");
  }
  EXPECT_NE(api().get(kSecret, "kube-system/muster-webhook")["data"]["tls.crt"].text(),
            certificate);

  scheduler.process().signal(SIGKILL);
  scheduler.process().wait();
  EXPECT_TRUE(try_job(unlabelled).ok());
  EXPECT_FALSE(try_job({.name = "queued", .queue = "any"}).ok());
}

}  // namespace
}  // namespace muster::test
