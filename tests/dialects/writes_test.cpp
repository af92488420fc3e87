#include "dialects/writes.h"

#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "dialects/core/job.h"
#include "formats/value.h"

namespace muster::dialects {
namespace {

// The method, path and body of a write that is one request.
std::string sent_for(const AnyWrite& write) {
  const Requests requests = requests_for(write, {});
  EXPECT_EQ(requests.size(), 1);
  return fmt::format("{} {} {}", requests.at(0).method, requests.at(0).path, requests.at(0).body);
}

auto has_path(const std::string& path) { return testing::Field(&kube::Request::path, path); }

ObjectMeta seen_object() { return {"team", "a", "u1", "7"}; }

TEST(Writes, ABindHoldsForOneVersionOfOnePodAndItsNamesStayText) {
  const Bind bind{{"team", "a/../\"b", "u1", "7"}, "node\"1", 3};
  const kube::Request request = requests_for(bind, {}).at(0);
  EXPECT_EQ(request.path, "/api/v1/namespaces/team/pods/a%2F..%2F%22b/binding");
  formats::JsonParser parser;
  const formats::Value body = parser.parse(request.body);
  EXPECT_EQ(body["metadata"]["uid"].text(), "u1");
  EXPECT_EQ(body["metadata"]["resourceVersion"].text(), "7");
  EXPECT_EQ(body["metadata"]["annotations"]["muster.dev/rank"].text(), "3");
  EXPECT_EQ(body["target"]["name"].text(), "node\"1");
}

TEST(Writes, ALongNoteIsCutBetweenCharacters) {
  std::string note;
  for (int count = 0; count < 1000; ++count) note += "é";
  const kube::Request request = requests_for(CreateEvent{.note = note}, {}).at(0);
  formats::JsonParser parser;
  EXPECT_THAT(parser.parse(request.body)["note"].text(),
              testing::AllOf(testing::SizeIs(testing::Le(1024)), testing::EndsWith("é...")));
}

TEST(Writes, ADeletionHoldsForAnyVersionOfOneObject) {
  const auto deletion = [](std::string_view api, std::string_view plural) {
    return fmt::format(R"(DELETE {}/namespaces/team/{}/a )"
                       R"({{"preconditions":{{"uid":"u1"}},"propagationPolicy":"Background"}})",
                       api, plural);
  };
  EXPECT_EQ(sent_for(DeletePod{seen_object()}), deletion("/api/v1", "pods"));
  EXPECT_EQ(sent_for(DeleteProvisioningRequest{seen_object()}),
            deletion("/apis/autoscaling.x-k8s.io/v1", "provisioningrequests"));
  EXPECT_EQ(sent_for(volcano::DeleteVolcanoJob{seen_object()}),
            deletion("/apis/batch.volcano.sh/v1alpha1", "jobs"));
  EXPECT_EQ(sent_for(volcano::DeleteCommand{seen_object()}),
            deletion("/apis/bus.volcano.sh/v1alpha1", "commands"));
}

TEST(Writes, AStatusIsReplacedWholeOnAnyVersionOfOneObject) {
  const auto replacement = [](std::string_view path, std::string_view status) {
    return fmt::format(
        R"(PATCH /apis/{}/a/status [{{"op":"test","path":"/metadata/uid","value":"u1"}},)"
        R"({{"op":"add","path":"/status","value":{}}}])",
        path, status);
  };
  EXPECT_EQ(sent_for(SetPolicyStatus{seen_object(), {"Compliant", "fine"}}),
            replacement("telemetry.intel.com/v1alpha1/namespaces/team/taspolicies",
                        R"({"compliance":"Compliant","message":"fine"})"));
  EXPECT_EQ(sent_for(volcano::SetCronJobStatus{seen_object()}),
            replacement("batch.volcano.sh/v1alpha1/namespaces/team/cronjobs",
                        volcano::encode_cron_status({}, "team")));
  EXPECT_EQ(sent_for(volcano::SetFlowStatus{seen_object(), "{}"}),
            replacement("flow.volcano.sh/v1alpha1/namespaces/team/jobflows", "{}"));
  EXPECT_EQ(sent_for(volcano::SetVolcanoQueueStatus{{"", "a", "u1"}, "{}"}),
            replacement("scheduling.volcano.sh/v1beta1/queues", "{}"));
}

TEST(Writes, AResourceOfAVolcanoJobIsUpdatedOnlyIfTheJobOwnsIt) {
  volcano::ChildManifest hosts{"v1", "configmaps", "hosts", boost::json::object{{"data", 1}}};
  EXPECT_EQ(sent_for(create_resource(hosts, seen_object())),
            R"(POST /api/v1/namespaces/team/configmaps {"data":1})");
  const std::string test =
      R"(PATCH /api/v1/namespaces/team/configmaps/hosts )"
      R"([{"op":"test","path":"/metadata/ownerReferences/0/uid","value":"u1"})";
  EXPECT_EQ(sent_for(update_resource(hosts, seen_object())), test + "]");
  hosts.changing_field = "data";
  EXPECT_EQ(sent_for(update_resource(hosts, seen_object())),
            test + R"(,{"op":"add","path":"/data","value":1}])");
}

TEST(Writes, AProvisioningRequestIsAppliedAfterItsPodTemplates) {
  formats::JsonParser parser;
  const PodTemplate pods = decode_pod_template(parser.parse(R"({"spec": {"containers": [{}]}})"));
  const CreateProvisioningRequest request{.object = {"team", "train-1"}, .pod_sets = {{2, pods}}};
  EXPECT_THAT(
      requests_for(request, {}),
      testing::ElementsAre(
          has_path(
              "/api/v1/namespaces/team/podtemplates/train-set0?fieldManager=muster&force=true"),
          has_path("/apis/autoscaling.x-k8s.io/v1/namespaces/team/provisioningrequests/"
                   "train-1?fieldManager=muster&force=true")));
}

// The conformance test sends only the writes that the simulator applies.
TEST(Writes, ThoseThatTheSimulatorIgnoresGoToTheirObjects) {
  formats::JsonParser parser;
  const PodTemplate pods = decode_pod_template(parser.parse(R"({"spec": {"containers": [{}]}})"));
  const ApiEndpoint jobs = Job().endpoint;
  const std::vector<std::pair<AnyWrite, std::string>> paths = {
      {DryRunPod{seen_object(), {pods}}, "/api/v1/namespaces/team/pods?dryRun=All"},
      {CreatePlaceholder{seen_object(), pods}, "/api/v1/namespaces/team/pods"},
      {CreateEvent{seen_object()}, "/apis/events.k8s.io/v1/namespaces/team/events"},
      {SetQueueStatus{{.name = "a"}}, "/apis/kueue.x-k8s.io/v1beta2/clusterqueues/a/status"},
      {SetQueueStatus{seen_object(), SetQueueStatus::Kind::ElasticQuota},
       "/apis/scheduling.x-k8s.io/v1alpha1/namespaces/team/elasticquotas/a/status"},
      {SetConditions{{.name = "a"}}, "/apis/kueue.x-k8s.io/v1beta2/admissionchecks/a/status"},
      {WorkerWrite{seen_object(), WorkerWrite::Verb::RequestBid, jobs},
       "/apis/batch/v1/namespaces/team/jobs?dryRun=All"},
      {WorkerWrite{seen_object(), WorkerWrite::Verb::Delete, jobs},
       "/apis/batch/v1/namespaces/team/jobs/a"},
      {SetScaleDownDisabled{{.name = "a"}}, "/api/v1/nodes/a"},
      {SaveBrake{seen_object()},
       "/api/v1/namespaces/team/configmaps/a?fieldManager=muster&force=true"},
  };
  for (const auto& [write, path] : paths)
    EXPECT_THAT(requests_for(write, {}), testing::ElementsAre(has_path(path)));
}

TEST(Writes, HaveTheDocumentedMetricLabels) {
  const std::set labels(write_metric_labels().begin(), write_metric_labels().end());
  EXPECT_THAT(labels, testing::UnorderedElementsAreArray<std::string_view>({"bind",
                                                                            "ungate",
                                                                            "condition",
                                                                            "evict",
                                                                            "suspend",
                                                                            "edit_job",
                                                                            "create_workload",
                                                                            "edit_workload",
                                                                            "workload_status",
                                                                            "delete_workload",
                                                                            "queue_status",
                                                                            "group_status",
                                                                            "job_status",
                                                                            "fail_pod",
                                                                            "manage",
                                                                            "edit_claim",
                                                                            "name_claim",
                                                                            "give_volume",
                                                                            "select_node",
                                                                            "label_node",
                                                                            "resize",
                                                                            "mark_node",
                                                                            "keep_node",
                                                                            "request_nodes",
                                                                            "check_status",
                                                                            "worker",
                                                                            "mirror_status",
                                                                            "history",
                                                                            "event",
                                                                            "untrack",
                                                                            "force_delete",
                                                                            "set_node_aside",
                                                                            "dry_run_pod",
                                                                            "create_placeholder"}));
}

}  // namespace
}  // namespace muster::dialects
