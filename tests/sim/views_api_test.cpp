#include "service/views/views_api.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "cli/text/views_text.h"
#include "formats/documents.h"
#include "formats/pretty.h"
#include "scheduler/status/messages.h"
#include "sim/simulated_cluster.h"
#include "support/manifests.h"
#include "support/object.h"
#include "tools/sandbox/temporary_folder.h"

namespace muster::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string in_secret(const std::string& manifest) {
  return absl::StrReplaceAll(manifest, {{"metadata: {name", "metadata: {namespace: secret, name"}});
}

// The views API of a simulated cluster that has two blocks, each with two racks of two nodes.
class ViewsApiTest : public testing::Test {
 protected:
  void play(const std::string& manifests) {
    const sandbox::TemporaryFolder folder;
    sim::Scenario scenario = sim::read_scenario({folder.write("all.yaml", manifests)}, settings,
                                                {dialects::GpuCluster{.nodes_per_rack = 2}});
    cluster.emplace(std::move(scenario), settings, sim::ReportRecorder::Network{}, false);
    for (Time now{}; now != kNever; now = cluster->next_input_change()) {
      cluster->api_server().advance_to(now);
      cluster->apply_due_changes();
      cluster->run_until_idle();
    }
    views_api.emplace(
        [this](const auto& question) {
          const std::scoped_lock lock(mutex);
          question(cluster->scheduler(), cluster->api_server().now());
        },
        settings);
  }

  Object ask(const views::ViewQuery& query) { return Object(views_api->answer(query, may_read)); }

  Object plan(const std::string& manifest) {
    std::string json;
    formats::read_documents(
        manifest, "plan", [&](const formats::Value& object, const auto&) { json = object.json(); });
    return ask({"plans", {}, json});
  }

  std::vector<std::string> changes_for(const std::string& name) {
    return ask({"explanations/" + name})["changes"].texts();
  }

  std::string complaint_about(const views::ViewQuery& query) {
    try {
      return ask(query).json();
    } catch (const views::HttpError& http_error) {
      return fmt::format("{} {}", http_error.status, http_error.what());
    }
  }

  Settings settings;
  views::MayRead may_read = [](const std::string&) { return true; };
  std::mutex mutex;
  std::optional<sim::SimulatedCluster> cluster;
  std::optional<views::ViewsApi> views_api;
};

TEST_F(ViewsApiTest, AWaitingGangIsToldTheSmallestChangesThatStartIt) {
  play(gpu_queue("team", 64) + indexed_job({.name = "early", .pods = 9, .queue = "team"}) +
       indexed_job({.name = "wide",
                    .pods = 3,
                    .annotations = kRequireRack,
                    .submitted = Duration(1000),
                    .queue = "team"}) +
       indexed_job({.name = "wider", .pods = 5, .annotations = kRequireRack}));
  EXPECT_THAT(changes_for("wide"), ElementsAre("with 2 pods", "with block in place of rack"));
  EXPECT_THAT(changes_for("wider"), ElementsAre("with 2 pods", "without requiring one rack"));
  EXPECT_THAT(changes_for("early"), ElementsAre("with 8 pods"));
  EXPECT_EQ(
      cli::explanation_text(ask({"explanations/wide"})),
      "Workload:         Job default/wide (3 pods, 24 GPUs, priority 0)\n"
      "State:            Pending\n"
      "Queue:            team, position 2\n"
      "Why it waits:     in the flavor gpu, needs 3 nodes in one rack; the best, b0/r0, has 2\n"
      "When:             no start estimate, as it would not fit even if all other work ended\n"
      "Ahead of it:      default/early (9 pods, 72 GPUs, priority 0)\n"
      "Would start now:  with 2 pods, or with block in place of rack\n");
  const Object list =
      ask({"workloads", {{"queue", "team"}, {"labelSelector", "app!=x"}, {"offset", "1"}}});
  EXPECT_EQ(list["total"].integer(), 2);
  EXPECT_EQ(list["items"].items().at(0)["code"].text(), "Topology");
  EXPECT_EQ(complaint_about({"explanations/wied"}),
            "404 Muster has no workload wied in the namespace default; did you mean wide?");
  EXPECT_THAT(complaint_about({"workloads", {{"limit", "-1"}}}), HasSubstr("400 limit"));
}

TEST_F(ViewsApiTest, ALackOfQuotaDoesNotHideThatNoRackIsLargeEnough) {
  play(gpu_queue("team", 24) + indexed_job({.name = "runs", .queue = "team"}) +
       indexed_job({.name = "wide", .pods = 3, .annotations = kRequireRack, .queue = "team"}));
  const Object explanation = ask({"explanations/wide"});
  EXPECT_EQ(explanation["workload"]["code"].text(), "Quota");
  EXPECT_THAT(
      explanation["account"].texts(),
      ElementsAre(HasSubstr("even an idle cluster: in the flavor gpu, needs 3 nodes in one rack")));
}

TEST_F(ViewsApiTest, APriorityOrATimeLimitIsOfferedWhereItWouldDo) {
  settings.reservations.after = Duration::zero();
  const std::string_view an_hour = "muster.dev/expected-runtime: 1h";
  play(gpu_queue("team", 64, "preemption: {withinClusterQueue: LowerPriority}") +
       indexed_job({.name = "runs", .pods = 6, .queue = "team", .own_annotations = an_hour}) +
       indexed_job({.name = "large", .pods = 8, .submitted = Duration(1000), .queue = "team"}) +
       indexed_job({.name = "small", .submitted = Duration(2000), .queue = "team"}));
  EXPECT_THAT(changes_for("large"),
              ElementsAre("with 2 pods", "with priority 1, by evicting 1 workload"));
  EXPECT_THAT(changes_for("small"), testing::Contains("with a time limit of 59m"));
  EXPECT_EQ(ask({"reservations"})["items"].items().at(0)["nodes"].integer(), 8);
  EXPECT_THAT(
      ask({"explanations/runs"})["account"].texts(),
      testing::Contains("holds 48 of nvidia.com/gpu in the flavor gpu from the queue team"));
}

TEST_F(ViewsApiTest, APlanNamesNodesVictimsAndPurchasesAndChangesNothing) {
  settings.autoscaling.is_on = true;
  play(gpu_queue("a", 32, "cohortName: org, preemption: {reclaimWithinCohort: Any}") +
       gpu_queue("b", 32, "cohortName: org") + node_group({"spot", 4}) +
       indexed_job({.name = "borrower", .pods = 7, .queue = "b"}));
  EXPECT_THAT(plan(lone_pods({.name = "one"}))["nodes"].texts(), ElementsAre("b1-r1-n1"));
  EXPECT_EQ(
      plan(indexed_job({.name = "owner", .pods = 2, .spec = "", .queue = "a"}))["evicts"].json(),
      R"([{"namespace":"default","name":"borrower"}])");
  const Object bought =
      plan(indexed_job({.name = "borrower", .pods = 3, .annotations = kRequireRack}));
  EXPECT_THAT(cli::plan_text("it", bought), HasSubstr("3 nodes of spot"));
  EXPECT_EQ(bought["estimatedStart"].text(), "1970-01-01T00:03:00Z");
  EXPECT_EQ(plan(indexed_job({.name = "huge", .pods = 20}))["starts"].text(), "Never");
  EXPECT_THAT(plan(indexed_job({.name = "other", .spec = ""}))["reason"].text(),
              HasSubstr("names no queue"));
  EXPECT_THAT(complaint_about({"plans", {}, R"({"kind":"ConfigMap"})"}), HasSubstr("422"));
  EXPECT_THAT(complaint_about({"plans", {}, "{"}), HasSubstr("400"));

  const std::scoped_lock lock(mutex);
  cluster->run_until_idle();
  const sim::Report report = cluster->finish(cluster->api_server().now());
  EXPECT_EQ(report.workloads.size(), 1);
  EXPECT_EQ(report.events.size(), 1) << "only the borrower's start";
}

TEST_F(ViewsApiTest, QueuesAreATreeThatSumsWhatItsLeavesUse) {
  play(gpu_queue("a", 8, "cohortName: org") + gpu_queue("b", 32, "cohortName: org") +
       indexed_job({.name = "borrower", .pods = 3, .queue = "a"}) +
       indexed_job({.name = "large", .pods = 3, .submitted = Duration(1000), .queue = "b"}));
  EXPECT_EQ(
      cli::list_text("queues", ask({"queues"}), {}),
      "NAME        PENDING  RUNNING  SHARE  FLAVOR  RESOURCE        USED  ENTITLED  BORROWED  "
      "CEILING  NOTE\n"
      "cohort org  1        1        0.00   gpu     nvidia.com/gpu  24    40        0         -\n"
      "  a         0        1        0.40   gpu     nvidia.com/gpu  24    8         16        -\n"
      "  b         1        0        0.00   gpu     nvidia.com/gpu  0     32        0         -\n");
  EXPECT_THAT(cli::topology_text(ask({"nodes"})), HasSubstr("b0/r1  8 of 16    A .\n"));
}

TEST_F(ViewsApiTest, NoViewNamesTheWorkOfANamespaceThatTheCallerMayNotRead) {
  const std::string terms =
      "queueingStrategy: StrictFIFO, preemption: {withinClusterQueue: LowerPriority}";
  settings.reservations.after = Duration::zero();
  play(gpu_queue("team", 64, terms) + in_secret(gpu_queue("team", 64, terms)) +
       "---\n{kind: WorkloadPriorityClass, metadata: {name: high}, value: 9}\n" +
       "---\n{kind: WorkloadPriorityClass, metadata: {name: top}, value: 99}\n" +
       indexed_job({.name = "mine", .pods = 8, .queue = "team"}) +
       in_secret(indexed_job({.name = "hidden-1",
                              .pods = 7,
                              .submitted = Duration(1000),
                              .queue = "team, kueue.x-k8s.io/priority-class: high"}) +
                 indexed_job({.name = "hidden-2",
                              .pods = 7,
                              .submitted = Duration(60'000),
                              .queue = "team, kueue.x-k8s.io/priority-class: high"})));
  const auto everything = [&] {
    std::string text;
    for (const char* route :
         {"overview", "workloads", "nodes", "queues", "reservations", "explanations/mine"})
      text += ask({route}).json();
    return text + plan(indexed_job({.name = "new", .queue = "team"})).json() +
           plan(
               indexed_job(
                   {.name = "new", .pods = 8, .queue = "team, kueue.x-k8s.io/priority-class: top"}))
               .json();
  };
  EXPECT_THAT(everything(), HasSubstr("was preempted by secret/hidden-1"));
  may_read = [](const std::string& ns) { return ns == "default"; };
  EXPECT_THAT(everything(), testing::AllOf(HasSubstr("was preempted by another team's workload"),
                                           Not(HasSubstr("hidden")), Not(HasSubstr("secret"))));
  EXPECT_THAT(complaint_about({"explanations/hidden-1"}), Not(HasSubstr("secret")));
  for (const char* route : {"workloads", "explanations/hidden-1"})
    EXPECT_THAT(complaint_about({route, {{"namespace", "secret"}}}), HasSubstr("403"));
}

TEST_F(ViewsApiTest, AReasonDoesNotNameHiddenWorkThatIsInTheWay) {
  const std::string terms = "cohortName: org, preemption: {reclaimWithinCohort: Any}";
  settings.reservations.after.reset();
  play(gpu_queue("a", 64, terms) + in_secret(gpu_queue("b", 8, terms)) +
       in_secret(indexed_job({.name = "notebook", .gpus = 4, .queue = "b"})) +
       indexed_job({.name = "gang", .pods = 8, .submitted = Duration(1000), .queue = "a"}));
  const auto reason = [&] { return ask({"explanations/gang"})["workload"]["reason"].text(); };
  EXPECT_THAT(reason(), HasSubstr("is in its way: secret/notebook"));
  may_read = [](const std::string& ns) { return ns == "default"; };
  EXPECT_THAT(reason(), HasSubstr("is in its way: another team's workload"));
  EXPECT_THAT(plan(indexed_job({.name = "new", .pods = 8, .queue = "a"}))["reason"].text(),
              HasSubstr("is in its way: another team's workload"));
}

TEST(RedactNames, LeavesAVisibleNameWholeThatContainsAHiddenOne) {
  const std::vector<std::string> names = {"ml/train", "ml/train-2", "team-ml/train"};
  EXPECT_EQ(status::redact_names("ml/train, ml/train-2, team-ml/train", names,
                                 [](const std::string& ns) { return ns == "team-ml"; }),
            "another team's workload, another team's workload, team-ml/train");
}

TEST(ViewsText, KeepsItsMeaningInEveryFormAndSteersNoTerminal) {
  const std::string json = R"({"a":["no","1","x: \"y\"",2,null],"b":{},"c":"[\\","d":"word"})";
  for (const std::string& text : {formats::as_yaml(json), formats::indented_json(json)}) {
    std::string again;
    formats::read_documents(text, "out",
                            [&](const formats::Value& all, const auto&) { again = all.json(); });
    EXPECT_EQ(again, json) << text;
  }
  EXPECT_THAT(formats::as_yaml(json), HasSubstr("\nd: word\n"));
  const Object list(R"({"items":[{"name":"a\u001b[2J\u009b2J","connected":true}]})");
  EXPECT_THAT(cli::list_text("clusters", list, {}), HasSubstr("a?[2J??2J"));
}

}  // namespace
}  // namespace muster::test
