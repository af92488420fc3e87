#include <absl/strings/escaping.h>

#include "e2e/cluster_test.h"
#include "harness/command.h"

namespace muster::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Ne;
using testing::Not;
using testing::SizeIs;

const Kind kVolcanoJob{"batch.volcano.sh/v1alpha1", "Job"};
const Kind kGroup{"scheduling.volcano.sh/v1beta1", "PodGroup"};
const Kind kQueue{"scheduling.volcano.sh/v1beta1", "Queue"};

class Volcano : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    start({.cluster = {.blocks = 1, .nodes_per_rack = 2}});
    for (const char* file : {"/deploy/rbac.yaml", "/deploy/rbac-volcano-jobs.yaml"})
      api().create(formats::read_file(std::string(MUSTER_SOURCE) + file));
  }

  sandbox::SchedulerProcess& start_scheduler() {
    return start_with_role({"--scheduler-names=volcano"});
  }

  [[nodiscard]] AssertionResult has_phase(const Kind& kind, const std::string& name,
                                          const std::string& phase) {
    return becomes(kind, name,
                   kind.name == kGroup.name ? has_field({"status", "phase"}, phase)
                                            : has_field({"status", "state", "phase"}, phase));
  }

  std::string secret(const std::string& key) {
    std::string text;
    absl::Base64Unescape(api().get(kSecret, "mpi-ssh")["data"][key].text(), &text);
    return text;
  }

  void expect_keys_that_ssh_reads() {
    const auto file = sandbox().control_plane().folder().write("id_rsa", secret("id_rsa"));
    std::filesystem::permissions(file, std::filesystem::perms::owner_read);
    EXPECT_EQ(run_program({"/usr/bin/ssh-keygen", "-yf", file}).output, secret("authorized_keys"));
    const auto config = sandbox().control_plane().folder().write("config", secret("config"));
    for (const char* host : {"mpi-worker-1", "mpi-worker-1.mpi"}) {
      EXPECT_THAT(run_program({"/usr/bin/ssh", "-GF", config, host}).output,
                  HasSubstr("\nhostname mpi-worker-1.mpi\n"));
    }
  }

  void command(const std::string& action, const Kind& kind, const std::string& name) {
    api().create(fmt::format(
        "{{apiVersion: bus.volcano.sh/v1alpha1, kind: Command, metadata: {{generateName: c-}}, "
        "action: {}, target: {{apiVersion: {}, kind: {}, name: {}}}}}",
        action, kind.api_version, kind.name, name));
  }
};

TEST_F(Volcano, AnMpiJobFindsItsPeersRestartsWithItsKeysAfterACrashAndCompletes) {
  sandbox::SchedulerProcess& first = start_scheduler();
  api().create(example("volcano"));
  ASSERT_TRUE(binds("mpi", 3));
  ASSERT_TRUE(has_phase(kVolcanoJob, "mpi", "Running"));
  EXPECT_THAT(api().get(kPod, "mpi-master-0")["spec"].json(),
              HasSubstr(R"("MPI_HOST","value":"mpi-worker-0.mpi,mpi-worker-1.mpi")"));
  EXPECT_EQ(api().get({"v1", "Service"}, "mpi")["spec"]["clusterIP"].text(), "None");
  EXPECT_TRUE(has_phase(kGroup, api().list(kGroup).at(0).name(), "Running"));
  EXPECT_TRUE(
      becomes(kQueue, "research", has_field({"status", "allocated", "nvidia.com/gpu"}, "16")));
  expect_keys_that_ssh_reads();
  const std::string key = secret("id_rsa");

  first.process().signal(SIGKILL);
  first.process().wait();
  start_scheduler();
  const std::string uid = api().get(kPod, "mpi-master-0")["metadata"]["uid"].text();
  api().remove(kPod, "mpi-worker-1");
  ASSERT_TRUE(becomes(kPod, "mpi-master-0",
                      AllOf(has_field({"spec", "nodeName"}, Not(IsEmpty())),
                            has_field({"metadata", "uid"}, Ne(uid)))));
  EXPECT_EQ(api().get(kVolcanoJob, "mpi")["status"]["retryCount"].integer(), 1);
  EXPECT_EQ(secret("id_rsa"), key);

  api().client().require({"PATCH", api().path(kVolcanoJob, "mpi"),
                          R"([{"op":"replace","path":"/spec/tasks/1/replicas","value":3}])",
                          kube::kJsonPatch});
  ASSERT_TRUE(binds("mpi", 4));
  EXPECT_EQ(api().get({"v1", "ConfigMap"}, "mpi-svc")["data"]["VC_WORKER_NUM"].text(), "3");
  api().patch_status(kPod, "mpi-master-0", "status: {phase: Succeeded}");
  EXPECT_TRUE(has_phase(kVolcanoJob, "mpi", "Completed"));
  EXPECT_TRUE(eventually([&] { return api().list(kPod); }, SizeIs(1)));
}

TEST_F(Volcano, AJobUsesNoSecretOfAnotherAndObeysCommands) {
  api().create("{apiVersion: v1, kind: Secret, metadata: {name: mpi-ssh}}");
  start_scheduler();
  api().create(example("volcano"));
  ASSERT_TRUE(eventually([&] { return events("FailedCreate"); }, Not(IsEmpty())));
  EXPECT_THAT(events("FailedCreate")[0],
              HasSubstr("secrets/mpi-ssh: it exists, and is not this Job's"));
  EXPECT_THAT(api().list(kPod), IsEmpty());
  api().remove(kSecret, "mpi-ssh");
  ASSERT_TRUE(binds("mpi", 3));

  command("AbortJob", kVolcanoJob, "mpi");
  ASSERT_TRUE(has_phase(kVolcanoJob, "mpi", "Aborted"));
  command("CloseQueue", kQueue, "research");
  ASSERT_TRUE(becomes(kQueue, "research", has_field({"status", "state"}, "Closed")));
  command("ResumeJob", kVolcanoJob, "mpi");
  ASSERT_TRUE(has_phase(kVolcanoJob, "mpi", "Pending"));
  EXPECT_THAT(api().list(kPod), IsEmpty());
  command("OpenQueue", kQueue, "research");
  EXPECT_TRUE(binds("mpi", 3));
}

TEST_F(Volcano, AFlowRunsItsJobsInOrderAndThenDeletesThem) {
  start_scheduler();
  api().create(R"(
- &template
  apiVersion: flow.volcano.sh/v1alpha1
  kind: JobTemplate
  metadata: {name: a}
  spec: {tasks: [{name: t, replicas: 1, template: {spec: {containers: [{name: main, image: none}]}}}]}
- {<<: *template, metadata: {name: b}}
- apiVersion: flow.volcano.sh/v1alpha1
  kind: JobFlow
  metadata: {name: flow}
  spec: {jobRetainPolicy: delete, flows: [{name: a}, {name: b, dependsOn: {targets: [a]}}]}
)");
  ASSERT_TRUE(has_phase(kVolcanoJob, "flow-a", "Running"));
  ASSERT_TRUE(has_phase(kVolcanoJob, "flow-b", "Pending"));
  EXPECT_FALSE(api().get(kPod, "flow-b-t-0"));
  api().patch_status(kPod, "flow-a-t-0", "status: {phase: Succeeded}");
  ASSERT_TRUE(has_phase(kVolcanoJob, "flow-b", "Running"));
  api().patch_status(kPod, "flow-b-t-0", "status: {phase: Succeeded}");
  EXPECT_TRUE(has_phase({"flow.volcano.sh/v1alpha1", "JobFlow"}, "flow", "Succeed"));
  EXPECT_TRUE(eventually([&] { return api().list(kVolcanoJob); }, IsEmpty()));
}

TEST_F(Volcano, ACronJobMakesUpForItsLastRunAndKeepsItsStatusAndItsHistory) {
  const Kind cron{kVolcanoJob.api_version, "CronJob"};
  api().create(R"(
apiVersion: batch.volcano.sh/v1alpha1
kind: CronJob
metadata: {name: cron}
spec:
  schedule: "@yearly"
  successfulJobsHistoryLimit: 0
  jobTemplate:
    spec: {tasks: [{name: t, replicas: 1, template: {spec: {containers: [{name: main, image: none}]}}}]}
)");
  api().patch_status(cron, "cron", "status: {lastScheduleTime: '2001-01-01T00:00:00Z'}");
  sandbox::SchedulerProcess& first = start_scheduler();
  ASSERT_TRUE(eventually([&] { return api().get(cron, "cron")["status"]["active"].items().size(); },
                         size_t{1}));
  const std::string job = api().list(kVolcanoJob).at(0).name();
  const Time scheduled =
      dialects::decode_time(api().get(cron, "cron")["status"]["lastScheduleTime"]);
  EXPECT_EQ(job, fmt::format("cron-{}", scheduled.time_since_epoch() / std::chrono::minutes(1)));
  EXPECT_LT(std::chrono::system_clock::now() - scheduled, std::chrono::days(366));
  ASSERT_TRUE(has_phase(kVolcanoJob, job, "Running"));

  first.process().signal(SIGKILL);
  first.process().wait();
  start_scheduler();
  api().patch_status(kPod, job + "-t-0", "status: {phase: Succeeded}");
  ASSERT_TRUE(becomes(cron, "cron", has_field({"status", "lastSuccessfulTime"}, Not(IsEmpty()))));
  EXPECT_FALSE(api().get(cron, "cron")["status"]["active"]);
  EXPECT_TRUE(eventually([&] { return api().list(kVolcanoJob); }, IsEmpty()));
}

TEST_F(Volcano, AJobWhosePodIsInvalidFailsWithTheCause) {
  start_scheduler();
  api().create(R"(
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: no-image}
spec: {tasks: [{name: t, replicas: 1, template: {spec: {containers: [{name: main}]}}}]}
)");
  ASSERT_TRUE(has_phase(kVolcanoJob, "no-image", "Failed"));
  EXPECT_THAT(api().get(kVolcanoJob, "no-image")["status"]["state"]["message"].text(),
              HasSubstr("image: Required value"));
  EXPECT_TRUE(has_phase(kGroup, api().list(kGroup).at(0).name(), "Completed"));
}

TEST_F(Volcano, InqueueHoldsRoomWhereShapesAreKnownAndQuotaWhereTheyAreNot) {
  const Kind torch{"kubeflow.org/v1", "PyTorchJob"};
  const auto add_group = [&](const std::string& name, const std::string& metadata,
                             const std::string& spec) {
    api().create(
        fmt::format("{{apiVersion: {}, kind: PodGroup, metadata: {{name: {}, {}}}, spec: {{{}}}}}",
                    kGroup.api_version, name, metadata, spec));
  };
  add_crds({torch});
  start_scheduler();
  api().create(lone_pods({.name = "holder"}) + R"(---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: small}, spec: {capability: {cpu: 3}}}
---
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: torch}
spec:
  pytorchReplicaSpecs:
    Worker:
      replicas: 4
      template:
        spec: {containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}
)");
  ASSERT_TRUE(binds("holder", 1));
  add_group(
      "torch",
      fmt::format("ownerReferences: [{{apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: torch, "
                  "uid: '{}', controller: true}}]",
                  api().get(torch, "torch")["metadata"]["uid"].text()),
      "minMember: 4");
  ASSERT_TRUE(has_phase(kGroup, "torch", "Pending"));
  api().remove(kPod, "holder-0");
  ASSERT_TRUE(has_phase(kGroup, "torch", "Inqueue"));
  api().create(lone_pods({.name = "late"}));
  ASSERT_TRUE(waits_saying("late", "4 are full"));
  api().patch(
      torch, "torch",
      "spec: {pytorchReplicaSpecs: {Worker: {template: {spec: {schedulerName: volcano}}}}}");
  operate(api(), api().get(torch, "torch"), "torch");
  ASSERT_TRUE(binds("torch", 4));

  add_group("first", "", "queue: small, minMember: 1, minResources: {cpu: 2}");
  ASSERT_TRUE(has_phase(kGroup, "first", "Inqueue"));
  add_group("second", "", "queue: small, minMember: 1, minResources: {cpu: 2}");
  ASSERT_TRUE(has_phase(kGroup, "second", "Pending"));
  api().remove(kGroup, "first");
  EXPECT_TRUE(has_phase(kGroup, "second", "Inqueue"));
}

}  // namespace
}  // namespace muster::test
