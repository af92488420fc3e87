#include <boost/json/serialize.hpp>
#include <gmock/gmock.h>

#include "dialects/catalog.h"
#include "dialects/volcano/flow_status.h"
#include "dialects/volcano/job_children.h"
#include "dialects/volcano/job_status.h"
#include "dialects/volcano/queue_status.h"
#include "formats/documents.h"

namespace muster::dialects::volcano {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// The manifest of the second task's second pod, or the Job's problem.
std::string second_pod(const std::string& first_task, const std::string& spec) {
  const std::string yaml = R"(
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: j, namespace: own}
spec:
  tasks:
  - &task
    name: worker
    replicas: 2
    template:
      metadata: {namespace: other, annotations: {yunikorn.apache.org/user.info: boss}}
      spec: {containers: [{name: main}]}
  - {<<: *task, replicas: 1, name: )" +
                           first_task + "}\n  " + spec;
  std::string result;
  formats::read_documents(yaml, "test", [&](const formats::Value& object, const formats::Origin&) {
    const auto job = std::get<FrameworkJob>(find_kind(object)->decode(object));
    result =
        job.error.empty() ? boost::json::serialize(JobChildren(job).pod(0, 1).manifest) : job.error;
  });
  return result;
}

TEST(VolcanoJob, MakesPodsOnlyInItsOwnNamespaceAndUnderNoUsersName) {
  EXPECT_THAT(second_pod("master", ""), AllOf(HasSubstr(R"("name":"j-worker-1","namespace":"own")"),
                                              testing::Not(HasSubstr("boss"))));
}

TEST(VolcanoJob, TellsEachPodWhereItsPeersAre) {
  EXPECT_THAT(second_pod("boot", "plugins: {pytorch: [--master=boot, --port, 7]}"),
              AllOf(HasSubstr(R"("MASTER_ADDR","value":"j-boot-0.j")"),
                    HasSubstr(R"("MASTER_PORT","value":"7")"),
                    HasSubstr(R"("WORLD_SIZE","value":"3")"), HasSubstr(R"("RANK","value":"2")"),
                    HasSubstr(R"("hostname":"j-worker-1","subdomain":"j")")));
  EXPECT_THAT(second_pod("ps", "plugins: {tensorflow: []}"),
              AllOf(HasSubstr(R"(\"ps\":[\"j-ps-0.j:2222\"])"),
                    HasSubstr(R"({\"type\":\"worker\",\"index\":1})")));
  EXPECT_THAT(second_pod("head", "plugins: {ray: []}"),
              HasSubstr(R"(["ray","start","--block","--address=j-head-0.j:6379"])"));
  EXPECT_THAT(second_pod("master", "plugins: {hcclrank: []}"),
              HasSubstr(R"("hccl/rankIndex":"2")"));
  EXPECT_THAT(second_pod("a", "volumes: [{mountPath: /data, volumeClaim: {}}]"),
              AllOf(HasSubstr(R"("claimName":"j-pvc-0")"), HasSubstr(R"("mountPath":"/data")")));
}

TEST(VolcanoJob, ThatMakesNoSenseSaysWhy) {
  EXPECT_EQ(second_pod("worker", ""), "has two roles named worker");
  EXPECT_EQ(second_pod("a", "minAvailable: 4"), "minAvailable is above the number of replicas");
  EXPECT_EQ(second_pod("a, dependsOn: {name: [b]}", ""), "a depends on b, which is no task");
  EXPECT_EQ(second_pod("a", "plugins: {horovod: []}"), "horovod: Muster has no such plugin");
  EXPECT_THAT(second_pod("a", "policies: [{action: AbortJob}]"),
              HasSubstr("either events or an exitCode"));
  EXPECT_THAT(second_pod("a, partitionPolicy: {totalPartitions: 2, partitionSize: 2}", ""),
              HasSubstr("must be the task's replicas"));
}

TEST(VolcanoJob, ThatVolcanoWouldDenySaysWhy) {
  const std::map<std::string, std::string> specs = {
      {"policies: [{event: PodFailed, action: AbortJob}, {events: [PodFailed], action: "
       "RestartJob}]",
       "two are for the event PodFailed"},
      {"policies: [{exitCode: 3, action: AbortJob}, {exitCode: 3, action: RestartJob}]",
       "two are for the exitCode 3"},
      {"policies: [{events: ['*', PodFailed], action: AbortJob}]", "* cannot stand beside another"},
      {"policies: [{event: PodFailed, exitCode: 0, action: AbortJob}]", "exitCode cannot be 0"},
      {"volumes: [{volumeClaimName: a}]", "needs a mountPath"},
      {"volumes: [{mountPath: /a}]", "either a volumeClaimName or a volumeClaim"},
      {"volumes: [{mountPath: /a, volumeClaimName: a, volumeClaim: {}}]",
       "either a volumeClaimName"},
      {"volumes: [{mountPath: /a, volumeClaim: {}}, {mountPath: /a, volumeClaimName: a}]",
       "two have the mountPath /a"},
      {"volumes: [{mountPath: /a, volumeClaimName: A_B}]", "cannot be the name of an object"},
      {"plugins: {mpi: [--master=boss]}", "the plugin mpi needs a task boss"},
      {"maxRetry: -1", "maxRetry"},
      {"minSuccess: 0", "minSuccess"},
      {"ttlSecondsAfterFinished: -1", "ttlSecondsAfterFinished"}};
  for (const auto& [spec, cause] : specs) EXPECT_THAT(second_pod("a", spec), HasSubstr(cause));

  const std::map<std::string, std::string> tasks = {
      {"Big_One", "is not a DNS label"},
      {std::string(60, 'a'), "has over 63 characters"},
      {"a, policies: [{exitCode: 1, action: AbortJob}, {exitCode: 1, action: AbortJob}]",
       "task a: policies: two are for"},
      {"a, topologyPolicy: restricted", "must ask for whole CPUs"},
      {"a, template: {}", "has no containers"},
      {"a, template: {spec: {containers: [{name: c}], initContainers: [{name: c}]}}",
       "two containers are named c"},
      {"a, template: {spec: {containers: [{volumeMounts: [{name: v}]}]}}", "has no volume v"},
      {"a, template: {spec: {containers: [{resources: {requests: {cpu: 2}, limits: {cpu: 1}}}]}}",
       "the request of cpu is above its limit"}};
  for (const auto& [task, cause] : tasks) EXPECT_THAT(second_pod(task, ""), HasSubstr(cause));
}

TEST(VolcanoJob, ThatVolcanoWouldAdmitGetsItsPods) {
  for (const char* spec :
       {"policies: [{event: JobUpdated, action: RestartJob}]",
        "policies: [{event: PodFailed, events: [PodFailed], action: AbortJob}]",
        "policies: [{event: '*', action: AbortJob}, {exitCode: 3, action: RestartJob}]",
        "volumes: [{mountPath: /a, volumeClaimName: '', volumeClaim: {}}]", "schedulerName: ''"})
    EXPECT_THAT(second_pod("a", spec), HasSubstr(R"("schedulerName":"volcano")")) << spec;
}

// Volcano's controller writes the name of the claim that it has made into the Job.
TEST(VolcanoJob, ThatHasBegunIsNotJudgedAgain) {
  EXPECT_THAT(second_pod("a",
                         "volumes: [{mountPath: /a, volumeClaimName: made, volumeClaim: {}}]\n"
                         "status: {state: {phase: Running}}"),
              HasSubstr(R"("claimName":"made")"));
}

VolcanoCronJob cron_job(const std::string& name, const std::string& spec) {
  VolcanoCronJob cron;
  formats::read_documents(
      "{apiVersion: batch.volcano.sh/v1alpha1, kind: CronJob, metadata: {name: " + name +
          "}, spec: {jobTemplate: {metadata: {labels: {a: b}}, spec: {queue: q}}, " + spec + "}}",
      "test", [&](const formats::Value& object, const formats::Origin&) {
        cron = std::get<VolcanoCronJob>(find_kind(object)->decode(object));
      });
  return cron;
}

std::string last_run(const std::string& schedule, const char* after, const char* until) {
  const std::optional<Time> last =
      CronSchedule(schedule, "").last_run(parse_time(after).value(), parse_time(until).value());
  return last ? format_time(*last) : "none";
}

TEST(VolcanoCronJob, MakesUpOnlyForTheLastRunThatWasMissed) {
  const char* now = "2027-01-01T12:00:30Z";
  EXPECT_EQ(last_run("* * * * *", "1970-01-01T00:00:00Z", now), "2027-01-01T12:00:00Z");
  EXPECT_EQ(last_run("* * * * *", "2027-01-01T12:00:00Z", now), "none");
  EXPECT_EQ(last_run("*/7 3 2 6 *", "2020-01-01T00:00:00Z", now), "2026-06-02T03:56:00Z");
  EXPECT_EQ(last_run("@every 1h30m", "2027-01-01T08:10:00Z", now), "2027-01-01T11:10:00Z");
  EXPECT_EQ(last_run("0 0 31 2 *", "2020-01-01T00:00:00Z", now), "none");
}

TEST(VolcanoCronJob, NamesItsJobAfterItsTimeAndStatesThatInItsZone) {
  const VolcanoCronJob cron = cron_job("c", "schedule: 0 9 * * *, timeZone: Asia/Tokyo");
  const ChildManifest job = job_of(cron, cron.spec.schedule.next_after(Time{}));
  EXPECT_EQ(job.name, "c-1440");
  EXPECT_THAT(boost::json::serialize(job.manifest),
              AllOf(HasSubstr(R"(-timestamp":"1970-01-02T09:00:00+09:00")"),
                    HasSubstr(R"("kind":"CronJob","name":"c")"), HasSubstr(R"("labels":{"a":"b"})"),
                    HasSubstr(R"("spec":{"queue":"q"})")));
}

TEST(VolcanoCronJob, ThatVolcanoWouldDenySaysWhy) {
  EXPECT_THAT(cron_job(std::string(53, 'c'), "schedule: '@daily'").error, HasSubstr("over 52"));
  EXPECT_THAT(cron_job("c", "schedule: TZ=UTC 0 0 * * *").error, HasSubstr("five fields"));
  EXPECT_THAT(cron_job("c", "schedule: '@daily', timeZone: Local").error, HasSubstr("timeZone"));
  EXPECT_THAT(cron_job("c", "schedule: '@daily', startingDeadlineSeconds: -1").error,
              HasSubstr("startingDeadlineSeconds"));
}

// Clusters hold this message, and a restart of Muster resumes the action from it.
TEST(VolcanoJob, KeepsItsLastActionInTheStatusMessage) {
  const std::string message = "worker after PodFailed of mpi-worker-1";
  const ActionRecord record = decode_action_record(message);
  EXPECT_EQ(record.target, "worker");
  EXPECT_EQ(record.cause, "PodFailed of mpi-worker-1");
  EXPECT_EQ(encode_action_record(record), message);
  EXPECT_EQ(decode_action_record("too few of its pods succeeded").cause, "");
  EXPECT_EQ(decode_action_record("").target, "");
}

TEST(JobFlow, ListsAStepWithAnErrorAsUnknown) {
  const FlowStatus status{{{"f-a", JobPhase::Completed}, {.job = "f-b", .error = "no template"}}};
  EXPECT_FALSE(status.has_succeeded());
  EXPECT_EQ(encode_flow_status(status),
            R"({"completedJobs":["f-a"],"conditions":{"f-a":{"phase":"Completed"},)"
            R"("f-b":{"phase":"no template"}},"unKnowJobs":["f-b"],"state":{"phase":"Running"}})");
}

TEST(VolcanoQueue, IsClosingWhileItHasAnythingAllocated) {
  EXPECT_EQ(encode_queue_status({true, {{"Running", 2}}, {{"nvidia.com/gpu", 8}}}),
            R"({"state":"Closing","pending":0,"inqueue":0,"running":2,"completed":0,"unknown":0,)"
            R"("allocated":{"nvidia.com/gpu":"8"}})");
  EXPECT_THAT(encode_queue_status({true}), testing::HasSubstr(R"("state":"Closed")"));
}

}  // namespace
}  // namespace muster::dialects::volcano
