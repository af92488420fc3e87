#include <filesystem>

#include <gmock/gmock.h>

#include "harness/command.h"
#include "support/examples.h"
#include "support/object.h"

namespace muster::test {
namespace {

using testing::HasSubstr;

struct Expected {
  std::string kind;
  size_t pods = 0;
  size_t workloads = 1;
};

const std::map<std::string, Expected> kExamples = {
    {"appwrapper", {"AppWrapper", 3}},   {"compositepodgroup", {"CompositePodGroup", 2}},
    {"coscheduling", {"PodGroup", 2}},   {"cronjob", {"CronJob", 2}},
    {"deployment", {"Deployment", 3}},   {"flinkdeployment", {"FlinkDeployment", 3}},
    {"jaxjob", {"JAXJob", 4}},           {"job", {"Job", 2}},
    {"jobset", {"JobSet", 7}},           {"leaderworkerset", {"LeaderWorkerSet", 2, 2}},
    {"mpijob", {"MPIJob", 3}},           {"paddlejob", {"PaddleJob", 2}},
    {"podgang", {"PodGang", 3}},         {"podgroup", {"PodGroup", 3}},
    {"pytorchjob", {"PyTorchJob", 4}},   {"raycluster", {"RayCluster", 4}},
    {"rayjob", {"RayJob", 4}},           {"rayservice", {"RayService", 3}},
    {"spark-submit", {"Pod", 3}},        {"sparkapplication", {"SparkApplication", 5}},
    {"statefulset", {"StatefulSet", 3}}, {"tfjob", {"TFJob", 4}},
    {"trainjob", {"TrainJob", 3}},       {"xgboostjob", {"XGBoostJob", 3}}};

Result simulate(const std::string& file, std::vector<std::string> flags = {}) {
  flags.insert(flags.begin(), {"simulate", "-ojson", "--cluster=blocks=2,racks=2,nodes=4", "-f",
                               example_path("team.yaml"), "-f", file});
  return run_muster(flags);
}

void expect_a_whole_run(const Result& result, const Expected& expected) {
  ASSERT_TRUE(result.output.starts_with('{')) << result.output;
  const Object report(result.output);
  EXPECT_EQ(report["workloads"].items().size(), expected.workloads);
  for (const formats::Value& workload : report["workloads"].items()) {
    EXPECT_EQ(workload["kind"].text(), expected.kind);
    ASSERT_EQ(workload["state"].text(), "Finished") << workload["reason"].text();
    EXPECT_EQ(*workload["finished"].integer() - *workload["started"].integer(), 600);
    EXPECT_EQ(workload["evictions"].integer(), 0);
    EXPECT_EQ(workload["pods"].items().size(), expected.pods);
    int rank = 0;
    for (const formats::Value& pod : workload["pods"].items())
      EXPECT_EQ(pod["rank"].integer(), rank++);
  }
}

TEST(Examples, OfEveryKindRunToTheirEndWhoeverBindsThem) {
  size_t files = 0;
  for (const auto& file : std::filesystem::directory_iterator(example_path("kinds"))) {
    SCOPED_TRACE(file.path().stem());
    expect_a_whole_run(simulate(file.path()), kExamples.at(file.path().stem()));
    expect_a_whole_run(simulate(file.path(), {"--hand-over"}), kExamples.at(file.path().stem()));
    ++files;
  }
  EXPECT_EQ(files, kExamples.size());
}

TEST(CustomKind, IsScheduledOnceItIsDescribed) {
  const std::string sweep = example_path("custom-kind/sweep.yaml");
  EXPECT_THAT(simulate(sweep).output, HasSubstr("skipped a Sweep"));
  expect_a_whole_run(
      simulate(sweep, {"--config=" MUSTER_SOURCE "/examples/custom-kind/config.yaml"}),
      {"Sweep", 3});
}

TEST(CustomKind, ThatIsDescribedWronglyIsRefusedWithItsLine) {
  const sandbox::TemporaryFolder folder;
  const std::map<std::string, std::string> faults = {
      {"roles: [{at: spec, replica: count}]", "a JobKind has no field replica"},
      {"roles: [{at: spec..pools}]", "at: \"spec..pools\" is not a path"},
      {"roles: [{template: pod}]", "a role needs the field at"},
      {"roles: [{at: spec, replicas: -1}]", "replicas: -1 is not from 0 to"},
      {"suspend: spec.paused", "roles is missing"},
      {"plural: a/b\nroles: [{at: spec}]", "plural: \"a/b\" is not a name"},
      {"suspend: spec.*\nroles: [{at: spec}]", "suspend: must be one field"},
      {"gang: PerReplica\nroles: [{at: spec}]", "gang: PerReplica and gangLabel need each other"}};
  for (const auto& [fields, message] : faults) {
    const auto file = folder.write(
        "config.yaml",
        "scorer: pack\n---\nkind: JobKind\nname: Sweep\ngroup: example.com\nversions: v1\n" +
            fields);
    const Result result = simulate("-", {"--config=" + file.string()});
    EXPECT_NE(result.exit_code, 0);
    EXPECT_THAT(result.output, HasSubstr("config.yaml:3: " + message));
  }
}

}  // namespace
}  // namespace muster::test
