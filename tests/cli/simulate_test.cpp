#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "formats/documents.h"
#include "harness/command.h"
#include "support/examples.h"
#include "support/manifests.h"
#include "support/object.h"

namespace muster::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Simulate : public testing::Test {
 protected:
  Result simulate(const std::string& text, std::vector<std::string> flags = {"-o", "json"}) {
    flags.insert(flags.begin(), {"simulate", "-f", folder.write("input.yaml", text)});
    return run_muster(flags);
  }

  sandbox::TemporaryFolder folder;
  std::string cluster = topology() + rack("b0-r0", 2);
};

TEST_F(Simulate, ReportsInTheDocumentedForm) {
  const Result result =
      simulate(cluster + indexed_job({.name = "train", .annotations = "muster.dev/runs-for: 2m"}));
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(Object(result.output).json(), Object(R"({
    "workloads": [{
      "namespace": "default", "name": "train", "kind": "Job", "state": "Finished",
      "submitted": 0, "started": 0, "finished": 120, "evictions": 0, "lostGpuHours": 0.0,
      "reason": "", "how": "immediate", "estimatedStart": null, "estimate": "", "queue": "", "ringLinks": [0, 0],
      "pods": [{"name": "train-0", "podSet": "main", "rank": 0, "node": "b0-r0-n0", "devices": []}]
    }],
    "events": [{"time": 0, "type": "Started", "workload": "default/train"},
               {"time": 120, "type": "Finished", "workload": "default/train"}],
    "summary": {"time": 120, "pending": 0, "running": 0, "finished": 1, "failed": 0,
                "nodes": 2, "faults": 0, "gpus": 16, "freeGpus": 16, "lostGpuHours": 0.0, "meanWait": 0,
                "p99Wait": 0, "p99GangWait": null, "meanRunTime": 120, "modelled": false, "use": 0.5,
                "nodeHours": 0.067, "idleGpuHours": 0.267, "cost": 0.0,
                "levels": ["example.com/block", "example.com/rack"], "meanRingLinks": []}
  })")
                                              .json());
}

TEST_F(Simulate, PlaysATraceOfFaultsAndReportsTheTimeThatWasUseful) {
  const std::string input =
      rack("b0-r0", 3) +
      indexed_job(
          {.name = "train",
           .pods = 2,
           .own_annotations = "muster.dev/runs-for: 10h, muster.dev/checkpoint-interval: 4h"});
  const auto play = [&](const std::string& file, const std::string& text) {
    return simulate(input, {"--fault-trace", folder.write(file, text)}).output;
  };
  // The fault at 6 h loses two hours, and the gang is whole 30 s later.
  const std::string report = play(
      "faults.json", R"([{"node_id": "b0-r0-n1", "event_time": 0.25, "event_type": "fault_start"},
                              {"node_id": "b0-r0-n0", "event_time": 0.3, "event_type": "fault_start"},
                              {"node_id": "b0-r0-n0", "event_time": 0.3, "event_type": "fault_end"},
                              {"node_id": "b0-r0-n1", "event_time": 9, "event_type": "fault_end"}])");
  EXPECT_THAT(report, HasSubstr("After 12h30s:"));
  EXPECT_THAT(report, HasSubstr("Nodes failed 1 time."));
  EXPECT_THAT(report, testing::ContainsRegex("train +1 +32.1 +83.3%"));
  EXPECT_EQ(
      play("faults.csv", "Faults\n\nNode ID;Event time;Event type\nb0-r0-n1;0,25;FAULT_START\n"),
      report);
  EXPECT_THAT(play("bad.csv", "node_id,event_time,event_type\na,1,broke\n"),
              HasSubstr("bad.csv:2: event_type: \"broke\" is neither"));
  EXPECT_THAT(
      play("unit.json", R"([{"node_id": "a", "event_time": "30m", "event_type": "fault_start"}])"),
      HasSubstr("event_time must be a number of days"));
}

TEST_F(Simulate, DrawsFaultsAtARateFromItsSeed) {
  const auto faults = [&](const char* seed) {
    const Result result = simulate(rack("b0-r0", 100) + indexed_job({.name = "train", .pods = 64}),
                                   {"--failure-rate=5", "--until=400d", "--seed", seed, "-ojson"});
    return Object(result.output)["summary"]["faults"].integer().value();
  };
  EXPECT_NEAR(faults("1"), 200, 45);
  EXPECT_EQ(faults("1"), faults("1"));
  EXPECT_NE(faults("1"), faults("2"));
  EXPECT_THAT(simulate(cluster, {"--failure-rate=5"}).output, HasSubstr("requires --until"));
}

TEST_F(Simulate, TheDemoPrintsWhatTheManualShows) {
  const Result result = run_muster({"simulate", "-f", example_path("demo")});
  EXPECT_THAT(result.output, HasSubstr("WORKLOAD"));
  EXPECT_THAT(formats::read_file(MUSTER_SOURCE "/docs/simulator.md"), HasSubstr(result.output));
}

TEST_F(Simulate, TheExampleOfDevicesSharesOneCardAndClaimsAnother) {
  const Object report(
      run_muster({"simulate", "-f", example_path("devices.yaml"), "-o", "json"}).output);
  std::vector<std::string> devices;
  for (const formats::Value& workload : report["workloads"].items())
    devices.push_back(workload["pods"].items().at(0)["devices"].texts().at(0));
  EXPECT_THAT(devices, testing::UnorderedElementsAre("gpu-0", "gpu-0", "large"));
}

TEST_F(Simulate, TheExampleOfAutoscalingCostsLessThanBuyingPodByPod) {
  const auto cost = [](const std::string& flag) {
    const Object report(run_muster({"simulate", "--autoscale", flag, "-f",
                                    example_path("autoscale.yaml"), "-o", "json"})
                            .output);
    EXPECT_EQ(report["summary"]["finished"].integer(), 2);
    return std::stod(report["summary"]["cost"].text());
  };
  EXPECT_LT(cost("--pod-by-pod=false"), cost("--pod-by-pod"));
}

TEST_F(Simulate, ReadsStandardInputAndWindowsLineEndsAlike) {
  const std::string clean = cluster + pod_group({.name = "train", .pods = 2});
  const auto saved = folder.write(
      "saved", "\xEF\xBB\xBF# A title\r\n---\r\n" + absl::StrReplaceAll(clean, {{"\n", "\r\n"}}));
  const Result piped =
      run_program({"/bin/sh", "-c", R"("$0" simulate -o json -f - <"$1")", MUSTER_BINARY, saved});
  EXPECT_THAT(piped.output, HasSubstr("Running"));
  EXPECT_EQ(piped.output, simulate(clean).output);
}

TEST_F(Simulate, TheScorerDecidesBetweenEquallyCloseNodes) {
  const std::string text = cluster + lone_pods({.name = "p", .pods = 2, .gpus = 1});
  EXPECT_THAT(simulate(text).output, Not(HasSubstr("b0-r0-n1")));
  EXPECT_THAT(simulate(text, {"--scorer=spread"}).output, HasSubstr("b0-r0-n1"));
}

TEST_F(Simulate, NamesTheFileLineAndCauseOfWhatItCannotRead) {
  const auto expect_error = [&](const std::string& text, const std::string& message) {
    const Result result = simulate(text);
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_THAT(result.output, HasSubstr(message));
  };
  expect_error("kind: Pod\nmetadata:\n\tname: a\n", "input.yaml:3: ");
  expect_error("kind: Node\nmetadata: {name: a}\n---\nkind: Pod\n",
               "input.yaml:4: metadata.name is missing");
  expect_error("kind: Pod\nmetadata: {name: a, annotations: {muster.dev/submit-at: soon}}\n",
               "input.yaml:1: muster.dev/submit-at: \"soon\" is not a time");
}

TEST_F(Simulate, GivesOneNoticeForEachKindOfThingThatItSkips) {
  const Result result = simulate(
      "kind: Service\n---\nkind: Service\n---\n"
      "{kind: Node, metadata: {name: bad}, status: {allocatable: {cpu: lots}}}\n" +
      lone_pods({.name = "theirs", .spec = "schedulerName: other"}));
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.output,
              HasSubstr(":1: skipped a Service, a kind that Muster does not read (and 1 more)"));
  EXPECT_THAT(result.output, HasSubstr("the Node bad is of no use: cpu"));
  EXPECT_THAT(result.output, HasSubstr("its schedulerName is not muster"));
}

TEST_F(Simulate, KeepsNamesFromSteeringTheTerminal) {
  const Result result =
      simulate(R"({kind: Pod, metadata: {name: "a\e[2J"}, spec: {schedulerName: muster}})", {});
  EXPECT_THAT(result.output, HasSubstr("a?[2J"));
}

TEST(CommandLine, RefusesWhatMakesNoSense) {
  for (const std::vector<std::string>& arguments : std::vector<std::vector<std::string>>{
           {"simulate"},
           {"simulate", "-f", "a", "--until=later"},
           {"simulate", "-f", "a", "--scorer=best"},
           {"simulate", "-f", "a", "--cluster=shelves=2"},
           {"simulate", "-f", "a", "--cluster=racks=1000,nodes=1000"},
           {"simulate", "-f", "a", "--network-model=communication=2"},
           {"simulate", "-f", "a", "--policy=a=--until=1h"},
           {"run", "--gang-timeout=0"},
           {"install"},
           {"schedule"}}) {
    EXPECT_EQ(run_muster(arguments).exit_code, 2) << arguments.back();
  }
}

TEST(FleetExample, RunsInTheWorkerThatHasARack) {
  const Result result = run_muster({"simulate", "--dispatch", "-f", example_path("fleet.yaml"),
                                    "-f", example_path("fleet-job.yaml")});
  EXPECT_THAT(result.output, HasSubstr("west: 4 nodes in r0"));
  EXPECT_THAT(run_muster({"simulate", "-f", example_path("fleet.yaml")}).output,
              HasSubstr("muster.dev/in-clusters needs --dispatch"));
}

}  // namespace
}  // namespace muster::test
