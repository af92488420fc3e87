#include <csignal>

#include <absl/strings/str_split.h>

#include "e2e/cluster_test.h"
#include "harness/command.h"
#include "tools/sandbox/programs.h"

namespace muster::test {
namespace {

using testing::Gt;
using testing::HasSubstr;
using testing::Not;

class Accounting : public ClusterTest {
 protected:
  static constexpr std::string_view kReclaims =
      "cohortName: all, preemption: {reclaimWithinCohort: Any}";

  struct Seconds {
    double owned = 0;
    double borrowed = 0;
    double lost = 0;
  };

  // As under a ServiceMonitor, the targets have a namespace of their own.
  void scrape(const sandbox::SchedulerProcess& one, const sandbox::SchedulerProcess& other) {
    const auto address = [](const sandbox::SchedulerProcess& scheduler) {
      return scheduler.url().substr(std::string_view("http://").size());
    };
    const std::string config = file(
        fmt::format("{{global: {{scrape_interval: 500ms}}, scrape_configs: [{{job_name: m, "
                    "static_configs: [{{targets: ['{}', '{}'], labels: {{namespace: m}}}}]}}]}}",
                    address(one), address(other)));
    prometheus_.emplace(
        std::vector<std::string>{sandbox::find_program("prometheus"), "--config.file=" + config,
                                 "--web.listen-address=" + port_.address(),
                                 "--storage.tsdb.path=" + (folder_.path() / "data").string()},
        folder_.path() / "prometheus.log");
  }

  // Of the row that begins with these names.
  Seconds seconds_of(const std::string& names) {
    const Result result = run_muster({"usage", "-ocsv", "--prometheus=http://" + port_.address()});
    for (const std::string& line : std::vector<std::string>(absl::StrSplit(result.output, '\n'))) {
      if (!line.starts_with(names)) continue;
      const std::vector<std::string> cells = absl::StrSplit(line, ',');
      const auto seconds = [&](size_t column) { return 3600 * std::stod(cells.at(column)); };
      return {seconds(3), seconds(4), seconds(5)};
    }
    return {};
  }

  std::string file(const std::string& text) {
    return folder_.write(std::to_string(++files_), text);
  }

  Result plan(const std::string& manifests, std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {"plan", "-f", file(manifests), "--kubeconfig",
                                 sandbox().control_plane().kubeconfig()});
    return run_muster(std::move(flags));
  }

 private:
  sandbox::TemporaryFolder folder_;
  int files_ = 0;
  sandbox::Port port_;
  std::optional<sandbox::Process> prometheus_;
};

TEST_F(Accounting, CountsOwnedBorrowedAndLostTimeAcrossAFailover) {
  using Clock = std::chrono::system_clock;
  const auto gpu_seconds_since = [](auto time) {
    return 16 * std::chrono::duration<double>(Clock::now() - time).count();
  };
  start({.cluster = {.blocks = 1, .racks_per_block = 1, .nodes_per_rack = 2}});
  sandbox::SchedulerProcess& leader = sandbox().start_scheduler();
  ASSERT_TRUE(comes_to_report(leader, "muster_leader 1"));
  const sandbox::SchedulerProcess& standby = sandbox().start_scheduler();
  scrape(leader, standby);
  const Clock::time_point submitted = Clock::now();
  api().create(gpu_queue("guest", 4, kReclaims) + gpu_queue("owner", 12, kReclaims) +
               indexed_job({.name = "train", .pods = 2, .queue = "guest, muster.dev/user: ada"}));
  ASSERT_TRUE(binds("train", 2));
  const Clock::time_point bound = Clock::now();

  const std::string ada = R"("guest","default","ada")";
  Seconds before;
  ASSERT_TRUE(eventually([&] { return (before = seconds_of(ada)).owned; }, Gt(0)));
  EXPECT_NEAR(before.borrowed, 3 * before.owned, 1);
  EXPECT_EQ(before.lost, 0);
  EXPECT_THAT(standby.get("/metrics").body, Not(HasSubstr("muster_accelerator_seconds_total")));

  leader.process().signal(SIGTERM);
  leader.process().wait();
  ASSERT_TRUE(comes_to_report(standby, "muster_leader 1"));
  const double least_lost = gpu_seconds_since(bound);
  api().create(indexed_job({.name = "back", .queue = "owner"}));
  ASSERT_TRUE(binds("back", 1));
  // Pods' start times are in whole seconds, and a run is sampled every five.
  const double most = gpu_seconds_since(submitted);
  ASSERT_TRUE(
      eventually([&] { return seconds_of(R"("owner","default","default")").owned; }, Gt(0)));
  const Seconds after = seconds_of(ada);
  EXPECT_GT(after.lost, least_lost - 16 * 2);
  EXPECT_LT(after.lost, most + 16 * 1);
  EXPECT_GE(after.owned, before.owned);
  EXPECT_LT(after.owned + after.borrowed, most + 16 * 2 * 5);
}

TEST_F(Accounting, PlanShowsWhomAChangedQueueWouldEvict) {
  const auto volcano_queue = [](const std::string& name, int gpus) {
    return fmt::format(
        "---\n{{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: "
        "{{name: {}}}, spec: {{deserved: {{nvidia.com/gpu: {}}}}}}}\n",
        name, gpus);
  };
  const auto volcano_job = [](const std::string& name) {
    return fmt::format(R"(---
{{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {{name: {0}}}, spec: {{queue: {0},
  tasks: [{{name: work, replicas: 1, template: {{metadata: {{labels: {{app: {0}}}}}, spec: {{
    containers: [{{name: main, image: none, resources: {{limits: {{nvidia.com/gpu: 8}}}}}}]}}}}}}]}}}}
)",
                       name);
  };
  start({.cluster = {.blocks = 1, .racks_per_block = 1, .nodes_per_rack = 3}});
  const std::string config = "--config=" + file("schedulerNames: [volcano]");
  const sandbox::SchedulerProcess& scheduler = sandbox().start_scheduler({config});
  api().create(gpu_queue("guest", 16, kReclaims) + gpu_queue("owner", 0, kReclaims) +
               volcano_queue("rich", 8) + volcano_queue("poor", 0) + volcano_job("rich") +
               indexed_job({.name = "train", .pods = 2, .queue = "guest"}));
  ASSERT_TRUE(binds("train", 2));
  ASSERT_TRUE(binds("rich", 1));
  api().create(indexed_job({.name = "back", .queue = "owner"}) + volcano_job("poor"));

  EXPECT_THAT(plan(gpu_queue("guest", 16, kReclaims)).output, HasSubstr("Evicts:   nothing\n"));
  const std::string shift = gpu_queue("guest", 8, kReclaims) + gpu_queue("owner", 8, kReclaims);
  EXPECT_EQ(Object(plan(shift, {config, "-ojson"}).output)["evicts"].json(),
            R"([{"namespace":"default","name":"train","kind":"Job","queue":"guest","pods":2,)"
            R"("accelerators":16,"reason":"was preempted by default/back, to return quota that )"
            R"(its queue had borrowed"}])");
  const Result drained = plan(
      "{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: "
      "{name: guest}, spec: {clusterQueue: guest, stopPolicy: HoldAndDrain}}",
      {config});
  EXPECT_EQ(drained.exit_code, 0);
  EXPECT_EQ(drained.output, R"(Changes:  LocalQueue default/guest
Evicts:   1 workload, with 16 accelerators

NAMESPACE  NAME   KIND  QUEUE  PODS  ACCELERATORS  REASON
default    train  Job   guest  2     16            was in a LocalQueue that was stopped
)");
  EXPECT_THAT(plan(volcano_queue("rich", 0) + volcano_queue("poor", 8), {config}).output,
              testing::ContainsRegex("default +rich .* 8 +was preempted by default/poor"));
  EXPECT_THAT(
      plan(gpu_queue("guest", 16, "admissionChecksStrategy: {admissionChecks: [{name: x}]}"))
          .output,
      HasSubstr("ClusterQueue guest, which would be inactive"));
  EXPECT_EQ(plan(gpu_queue("guest", -1)).exit_code, 1);

  // A job's exit code stands, whether or not the queues beside it can be planned.
  const std::string both = shift + indexed_job({.name = "huge", .gpus = 9});
  const Result whole = plan(both, {"--url", scheduler.url(), config});
  EXPECT_EQ(whole.exit_code, 4);
  EXPECT_THAT(whole.output, HasSubstr("1 workload, with 16 accelerators"));
  const Result half = run_muster({"plan", "-f", file(both), "--url", scheduler.url()});
  EXPECT_EQ(half.exit_code, 4);
  EXPECT_THAT(half.output, HasSubstr("the queues are not planned"));

  api().create(
      "{apiVersion: v1, kind: ServiceAccount, metadata: {name: x, namespace: kube-system}}");
  const std::string blind = file(kubeconfig_of(sandbox().control_plane(), "x"));
  EXPECT_EQ(run_muster({"plan", "-f", file(shift), "--kubeconfig", blind}).exit_code, 1);

  // Nothing has been changed, and the change does what the plan said.
  EXPECT_EQ(nodes_of("train").size(), 2);
  formats::read_documents(shift, "shift", [&](const formats::Value& queue, const auto&) {
    if (queue["kind"].text() == kClusterQueue.name)
      api().patch(kClusterQueue, queue["metadata"]["name"].text(), queue.json());
  });
  EXPECT_TRUE(binds("train", 0));
  EXPECT_EQ(nodes_of("rich").size(), 1);
}

}  // namespace
}  // namespace muster::test
