#include <random>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "dialects/muster/gpu_cluster.h"
#include "formats/documents.h"
#include "sim/simulation.h"
#include "support/examples.h"
#include "support/manifests.h"
#include "tools/sandbox/temporary_folder.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using Row = sim::Report::Workload;
using State = status::WorkloadState;

constexpr std::string_view kAnHourInARack =
    "muster.dev/runs-for: 1h, kueue.x-k8s.io/podset-required-topology: example.com/rack";

std::string gpu_flavor() { return fmt::format("---\n{}\n", dialects::gpu_flavor_manifest()); }

std::string racks_of(std::initializer_list<int> sizes) {
  std::string text = topology() + gpu_flavor();
  int number = 0;
  for (const int size : sizes) text += rack(fmt::format("b0-r{}", number++), size);
  return absl::StrReplaceAll(text, {{"labels: {example", "labels: {pool: gpu, example"}});
}

std::string outage(std::string_view cluster, Duration from, Duration to) {
  const auto at = [&](Duration time, bool is_cut_off) {
    return worker_cluster(
        cluster,
        fmt::format("annotations: {{muster.dev/submit-at: {}, muster.dev/unreachable: {}}}",
                    format_duration(time), is_cut_off));
  };
  return at(from, true) + at(to, false);
}

class MultiKueueSimulation : public testing::Test {
 protected:
  void play(std::optional<Duration> until = {}) {
    const sandbox::TemporaryFolder folder;
    sim::ScenarioOptions scenario_options;
    for (const auto& [name, text] : workers)
      scenario_options.workers.emplace_back(name, folder.write(name + ".yaml", text));
    const std::string text = "{kind: ResourceFlavor, metadata: {name: gpu}}\n" +
                             dispatch_check("east, west") + worker_cluster("east") +
                             worker_cluster("west") + gpu_queue("team", 1000, kDispatches) +
                             manager;
    report = sim::simulate(
        sim::read_scenario({folder.write("all.yaml", text)}, settings, scenario_options), settings,
        until);
  }

  void submit(Work work) {
    if (work.queue.empty()) work.queue = "team";
    if (work.annotations.empty()) work.annotations = kAnHourInARack;
    work.spec = "";
    manager += indexed_job(work);
  }

  const Row& row(const std::string& name) const {
    return report.workloads.at(std::ranges::find(report.workloads, name, &Row::name) -
                               report.workloads.begin());
  }

  std::vector<std::string> events_of(const std::string& name) const {
    std::vector<std::string> lines;
    for (const sim::Report::Event& event : report.events) {
      if (event.workload != "default/" + name) continue;
      lines.push_back(fmt::format("{} {}{}{}", format_duration(event.time), event.type,
                                  event.cluster.empty() ? "" : " ", event.cluster));
    }
    return lines;
  }

  void play_at_random(unsigned seed);

  Settings settings{.other_names = {"volcano"}, .multikueue = {.is_on = true}};
  std::string manager;
  std::map<std::string, std::string> workers = {{"east", racks_of({4}) + gpu_queue("team", 1000)},
                                                {"west", racks_of({4}) + gpu_queue("team", 1000)}};
  sim::Report report;
};

TEST_F(MultiKueueSimulation, AGangGoesWhereARackIsFreeAndNotWhereMoreGpusAre) {
  workers["east"] = racks_of({3, 3, 3}) + gpu_queue("team", 1000);
  submit({.name = "gang", .pods = 4});
  submit({.name = "small", .pods = 3});
  play();
  EXPECT_THAT(events_of("gang"),
              ElementsAre("0s Dispatched west", "0s Started west", "1h Finished"));
  EXPECT_EQ(row("gang").pods.at(3).node, "west/b0-r0-n3");
  EXPECT_EQ(row("small").cluster, "east");
  EXPECT_EQ(report.workloads.size(), 2);
}

TEST_F(MultiKueueSimulation, JobsOfOneInstantAreNotPromisedTheSameRoom) {
  submit({.name = "first", .pods = 4});
  submit({.name = "second", .pods = 4});
  play();
  EXPECT_THAT(events_of("first"),
              ElementsAre("0s Dispatched east", "0s Started east", "1h Finished"));
  EXPECT_THAT(events_of("second"),
              ElementsAre("0s Dispatched west", "0s Started west", "1h Finished"));
}

TEST_F(MultiKueueSimulation, FreeRoomGoesBeforeAnEvictionAndThatBeforeALongWait) {
  const std::string high = "---\n{kind: WorkloadPriorityClass, metadata: {name: high}, value: 9}\n";
  workers["east"] = racks_of({4}) +
                    gpu_queue("team", 32, "preemption: {withinClusterQueue: LowerPriority}") +
                    high + indexed_job({.name = "local", .pods = 4, .queue = "team"});
  workers["west"] += high;
  for (const char* name : {"first", "second"})
    submit({.name = name,
            .pods = 4,
            .submitted = 1min,
            .queue = "team, kueue.x-k8s.io/priority-class: high"});
  manager += high;
  play();
  EXPECT_EQ(row("first").cluster, "west");
  EXPECT_THAT(events_of("second"),
              ElementsAre("1m Dispatched east", "1m30s Started east", "1h1m30s Finished"));
}

TEST_F(MultiKueueSimulation, TheEarliestEstimateWinsAndAJobMovesWhenThatWasWrong) {
  const auto local = [](std::string_view times) {
    return indexed_job({.name = "local", .pods = 4, .queue = "team", .own_annotations = times});
  };
  workers["east"] += local("muster.dev/expected-runtime: 3h, muster.dev/runs-for: 5m5s");
  workers["west"] += local("muster.dev/expected-runtime: 2h, muster.dev/runs-for: 2h");
  submit({.name = "gang", .pods = 4, .submitted = 1min});
  play(2min);
  EXPECT_EQ(row("gang").estimated_start, 2h);
  EXPECT_THAT(row("gang").reason, HasSubstr("west: "));
  play();
  EXPECT_THAT(events_of("gang"), ElementsAre("1m Dispatched west", "5m5s Dispatched east",
                                             "5m5s Started east", "1h5m5s Finished"));
  EXPECT_EQ(row("gang").evictions, 0);
}

TEST_F(MultiKueueSimulation, PriceGoesBeforeTheListAndASelectorBeforeBoth) {
  manager += worker_cluster("east", "labels: {region: eu}, annotations: {muster.dev/price: 3}") +
             worker_cluster("west", "annotations: {muster.dev/price: 2.5}");
  submit({.name = "any"});
  submit({.name = "eu", .own_annotations = "muster.dev/cluster-selector: 'region in (eu, uk)'"});
  submit({.name = "mars", .own_annotations = "muster.dev/cluster-selector: region=mars"});
  submit({.name = "slip", .own_annotations = "muster.dev/cluster-selector: 'region: eu'"});
  play();
  EXPECT_EQ(row("any").cluster, "west");
  EXPECT_EQ(row("eu").cluster, "east");
  EXPECT_THAT(row("mars").reason, HasSubstr("none is listed that its selector matches"));
  EXPECT_THAT(row("slip").reason, HasSubstr("muster.dev/cluster-selector: expected a selector"));
}

TEST_F(MultiKueueSimulation, EachWorkerThatWillNotDoSaysWhyAndKeepsWhatIsItsOwn) {
  workers["east"] = racks_of({4});
  workers["west"] += indexed_job({.name = "taken", .queue = "team"});
  submit({.name = "taken"});
  submit({.name = "huge", .pods = 5});
  manager += lone_pods({.name = "bare", .queue = "team"});
  play();
  EXPECT_EQ(row("taken").reason,
            "can start in no cluster: in east, its LocalQueue team does not exist; "
            "in west, an object of its name exists already");
  EXPECT_THAT(row("huge").reason, HasSubstr("needs 5 nodes in one rack"));
  EXPECT_EQ(row("bare-0").reason,
            "its queue sends work to other clusters, where this Pod cannot go");
  EXPECT_EQ(report.workloads.back().state, State::Running);
}

TEST_F(MultiKueueSimulation, QuotaHoldsAcrossTheFleetAndIsReclaimedFromAWorker) {
  const std::string terms =
      fmt::format("{}, cohortName: org, preemption: {{reclaimWithinCohort: Any}}", kDispatches);
  manager += gpu_queue("a", 16, terms) + gpu_queue("b", 16, terms);
  for (auto& [name, text] : workers) text += gpu_queue("a", 1000) + gpu_queue("b", 1000);
  submit({.name = "borrower", .pods = 3, .queue = "a"});
  submit({.name = "owner", .pods = 2, .submitted = 10min, .queue = "b"});
  play(5min);
  EXPECT_EQ(row("borrower").state, State::Running);
  play(20min);
  EXPECT_THAT(row("borrower").reason, HasSubstr("quota"));
  play();
  // The quota comes back when the last pod has left, after its grace period.
  EXPECT_EQ(row("owner").started, 10min + 30s);
  EXPECT_THAT(events_of("borrower"), ElementsAre("0s Dispatched east", "0s Started east",
                                                 "10m Evicted", "1h10m30s Dispatched east",
                                                 "1h10m30s Started east", "2h10m30s Finished"));
}

TEST_F(MultiKueueSimulation, FairSharingHoldsAcrossTheFleet) {
  settings.fair_sharing = true;
  const std::string terms =
      fmt::format("{}, cohortName: org, preemption: {{reclaimWithinCohort: Any}}", kDispatches);
  manager += gpu_queue("a", 0, terms) + gpu_queue("b", 0, terms) + gpu_queue("pool", 48, terms);
  for (auto& [name, text] : workers) text += gpu_queue("a", 1000) + gpu_queue("b", 1000);
  for (int index = 0; index < 12; ++index)
    submit({.name = fmt::format("j{}", index),
            .submitted = index < 6 ? 0min : 1min,
            .queue = index < 6 ? "a" : "b"});
  play(10min);
  std::map<std::string, int> running;
  for (const Row& one : report.workloads) running[one.queue] += one.state == State::Running ? 1 : 0;
  EXPECT_THAT(running, ElementsAre(std::pair("a", 3), std::pair("b", 3)));
}

TEST_F(MultiKueueSimulation, ALostWorkersJobsGoElsewhereUnlessTheyOptOutAndItsStaleCopiesStop) {
  submit({.name = "moves", .annotations = "muster.dev/runs-for: 3h"});
  submit({.name = "stays", .own_annotations = "muster.dev/requeue-when-lost: 'false'"});
  manager += outage("east", 1min, 10min) + outage("east", 20min, 2h);
  play(1h);
  EXPECT_EQ(std::ranges::count(report.workloads, "moves", &Row::name), 2) << "both copies run";
  play(2h + 1min);
  EXPECT_EQ(std::ranges::count(report.workloads, "moves", &Row::name), 1);
  EXPECT_EQ(report.nodes.at(0).pod_count + report.nodes.at(1).pod_count, 0);
  EXPECT_THAT(events_of("moves"),
              ElementsAre("0s Dispatched east", "0s Started east", "35m Evicted",
                          "35m Dispatched west", "35m Started west"));
  EXPECT_THAT(events_of("stays"),
              ElementsAre("0s Dispatched east", "0s Started east", "2h Finished"));
}

TEST_F(MultiKueueSimulation, DeletionsAndDependenciesReachAcross) {
  submit({.name = "deleted", .pods = 4, .own_annotations = "muster.dev/delete-at: 5m"});
  submit({.name = "first", .pods = 4});
  submit({.name = "then", .pods = 4, .own_annotations = "muster.dev/depends-on: first"});
  play();
  EXPECT_THAT(events_of("deleted"),
              ElementsAre("0s Dispatched east", "0s Started east", "5m Failed"));
  EXPECT_THAT(events_of("then"),
              ElementsAre("1h Dispatched east", "1h Started east", "2h Finished"));
}

TEST_F(MultiKueueSimulation, AJobThatItsWorkerEvictsMovesOn) {
  workers["east"] += absl::StrReplaceAll(
      gpu_queue("team", 1000, "stopPolicy: HoldAndDrain"),
      {{"{name: team}", "{name: team, annotations: {muster.dev/submit-at: 5m}}"}});
  submit({.name = "gang", .pods = 4});
  play();
  EXPECT_EQ(row("gang").cluster, "west");
  EXPECT_EQ(row("gang").finished, 1h + 5min + 30s);
}

TEST_F(MultiKueueSimulation, TheSuccessesOfAnEarlierCopyGiveNoQuotaBack) {
  manager = gpu_queue("team", 16, kDispatches);
  submit({.name = "again", .pods = 2});
  manager = absl::StrReplaceAll(manager, {{"  completionMode: Indexed\n", ""}}) +
            "status: {succeeded: 1}\n";
  submit({.name = "next", .submitted = 1min});
  play(10min);
  EXPECT_EQ(row("again").pods.size(), 2);
  EXPECT_EQ(row("next").state, State::Pending);
}

TEST_F(MultiKueueSimulation, WorkThatRunsOutlivesItsAdmissionCheck) {
  submit({.name = "gang"});
  manager +=
      "---\n{kind: AdmissionCheck, metadata: {name: fleet, annotations: "
      "{muster.dev/submit-at: 1m, muster.dev/delete-at: 1m}}}\n";
  play();
  EXPECT_THAT(events_of("gang"),
              ElementsAre("0s Dispatched east", "0s Started east", "1h Finished"));
}

TEST_F(MultiKueueSimulation, EveryKindThatCanBeLeftToAManagerRunsAsItWouldAtHome) {
  const std::string home =
      racks_of({16, 16, 16, 16}) + "---\n" + formats::read_file(example_path("team.yaml"));
  workers = {{"east", home}};
  manager = absl::StrReplaceAll(
      formats::read_file(example_path("team.yaml")),
      {{"  namespaceSelector:", fmt::format("  {}\n  namespaceSelector:", kDispatches)}});
  manager.insert(0, "---\n");
  for (const auto& file : std::filesystem::directory_iterator(example_path("kinds"))) {
    const std::string text = "---\n" + formats::read_file(file.path());
    manager += text;
    if (file.path().stem() == "trainjob") workers["east"] += text.substr(0, text.rfind("---"));
  }
  manager += R"(---
{apiVersion: batch.volcano.sh/v1alpha1, kind: Job,
 metadata: {name: volcano, labels: {kueue.x-k8s.io/queue-name: team}, annotations: {muster.dev/runs-for: 1m}},
 spec: {tasks: [{name: work, replicas: 2, template: {spec: {containers: [{name: main}]}}}]}})";
  play(1h);
  std::set<std::string> kinds;
  for (const Row& one : report.workloads) {
    if (one.cluster == "east" && one.started) kinds.insert(one.kind);
  }
  EXPECT_THAT(kinds, testing::IsSupersetOf({"AppWrapper", "JAXJob", "Job", "JobSet", "MPIJob",
                                            "PaddleJob", "PyTorchJob", "RayCluster", "RayJob",
                                            "RayService", "TFJob", "TrainJob", "XGBoostJob"}));
  EXPECT_THAT(events_of("volcano"),
              ElementsAre("0s Dispatched east", "0s Started east", "1m Finished"));
}

// The outages are shorter than the timeout, or the jobs opt out, so no two copies may ever run.
void MultiKueueSimulation::play_at_random(unsigned seed) {
  std::mt19937 random(seed);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  manager = gpu_queue("team", 48, kDispatches);
  for (const char* cluster : {"east", "west"}) {
    const Duration from = std::chrono::minutes(up_to(60));
    manager += outage(cluster, from, from + std::chrono::minutes(up_to(seed % 2 ? 14 : 90)));
  }
  for (int index = up_to(12); index > 0; --index) {
    submit({.name = fmt::format("j{}", index),
            .pods = up_to(4),
            .annotations = fmt::format("muster.dev/runs-for: {}m", up_to(40)),
            .submitted = std::chrono::minutes(up_to(60)),
            .own_annotations = seed % 2 ? "" : "muster.dev/requeue-when-lost: no"});
  }
  play();
}

TEST_F(MultiKueueSimulation, ThroughRandomOutagesEveryJobRunsOnceAndWithinTheQuota) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    play_at_random(seed);
    std::map<Duration, double> steps;
    for (const Row& one : report.workloads) {
      EXPECT_EQ(one.state, State::Finished) << one.name << ' ' << one.reason;
      EXPECT_THAT(events_of(one.name), testing::Contains(HasSubstr("Started")).Times(1));
      double held = 0;
      for (const sim::Report::Usage& usage : one.usage)
        steps[usage.from] += usage.gpus - std::exchange(held, usage.gpus);
    }
    double gpus = 0;
    for (const auto& [time, step] : steps) EXPECT_LE(gpus += step, 48);
  }
}

}  // namespace
}  // namespace muster::test
