// A Workload, a pod, the live views and the simulator's report all say the same of one cluster.
#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "scheduler/controllers/harness.h"
#include "scheduler/status/queue_rows.h"
#include "scheduler/status/quota_totals.h"
#include "scheduler/status/workload_rows.h"
#include "sim/simulation.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;

// Two racks of two nodes, and the flavor of `gpu_queue`.
std::string small_cluster(const std::string& flavor_spec = "") {
  return topology() + rack("b0-r0", 2) + rack("b0-r1", 2) +
         "---\n{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: gpu}, "
         "spec: {topologyName: network, " +
         flavor_spec + "}}\n";
}

class Audiences : public ControlTest {
 protected:
  void start(const std::string& manifests) {
    manifests_ = manifests;
    create(manifests);
    play<dialects::SetWaiting>(3s);
  }

  status::WorkloadRow row_of(const std::string& name) {
    return status::workload_row(job(name), scheduler.engine(), scheduler.cache(), cluster.now())
        .value();
  }

  std::string reason_in_report(const std::string& name) const {
    const sandbox::TemporaryFolder folder;
    const sim::Report report = sim::simulate(
        sim::read_scenario({folder.write("all.yaml", manifests_)}, settings), settings, 3s);
    const auto row = std::ranges::find(report.workloads, name, &sim::Report::Workload::name);
    return row == report.workloads.end() ? "no such row" : row->reason;
  }

  // Checks the views' code and the report's sentence, and returns that sentence.
  std::string expect_views_say(const std::string& name, const char* code) {
    const status::WorkloadRow row = row_of(name);
    EXPECT_STREQ(status::names_of(row.pending_reason.value()).code, code) << row.reason;
    EXPECT_EQ(reason_in_report(name), row.reason);
    return row.reason;
  }

  void expect_queued_job_waits(const std::string& name, const char* reason, const char* code) {
    const dialects::Condition* condition =
        job(name).kueue_workload->status.conditions.find("QuotaReserved");
    ASSERT_NE(condition, nullptr);
    EXPECT_EQ(condition->reason, reason);
    EXPECT_THAT(condition->message, testing::StartsWith(expect_views_say(name, code)));
  }

 private:
  std::string manifests_;
};

TEST_F(Audiences, AgreeOnATaintedFlavor) {
  start(small_cluster("nodeTaints: [{key: spot, effect: NoSchedule}]") + gpu_queue("team", 32) +
        indexed_job({.name = "train", .queue = "team"}));
  expect_queued_job_waits("train", "NoMatchingFlavor", "Flavor");
}

TEST_F(Audiences, AgreeOnQuota) {
  start(small_cluster() + gpu_queue("team", 8) + indexed_job({.name = "first", .queue = "team"}) +
        indexed_job({.name = "huge", .pods = 2, .queue = "team"}) +
        indexed_job({.name = "second", .queue = "team"}));
  expect_queued_job_waits("second", "WaitingForQuota", "Quota");
  expect_queued_job_waits("huge", "ExceedsMaxQuota", "Quota");
}

TEST_F(Audiences, AgreeOnCapacity) {
  start(small_cluster() + gpu_queue("team", 64) +
        indexed_job({.name = "large", .pods = 5, .queue = "team"}) +
        indexed_job({.name = "wide", .pods = 3, .annotations = kRequireRack, .queue = "team"}));
  expect_queued_job_waits("large", "TopologyPlacementFailed", "Nodes");
  expect_queued_job_waits("wide", "TopologyPlacementFailed", "Topology");
}

TEST_F(Audiences, AgreeOnAQueueThatIsMissingOrStopped) {
  start(small_cluster() + gpu_queue("stopped", 8, "stopPolicy: Hold") +
        indexed_job({.name = "held", .queue = "stopped"}) +
        indexed_job({.name = "lost", .queue = "missing"}));
  expect_queued_job_waits("held", "Suspended", "Held");
  expect_queued_job_waits("lost", "Misconfigured", "Invalid");
}

TEST_F(Audiences, AgreeWithThePodsOfAJobThatHasNoQueue) {
  start(small_cluster() + indexed_job({.name = "wide", .pods = 3, .annotations = kRequireRack}));
  const dialects::WaitCondition& condition = *cluster.pod("default/wide-0")->condition;
  EXPECT_EQ(condition.reason, "Unschedulable");
  EXPECT_THAT(condition.message, testing::StartsWith(expect_views_say("wide", "Topology")));
}

// The forest counts in a cohort only what its queues use beyond the quota that they never lend.
TEST_F(Audiences, AgreeOnTheQuotaInUse) {
  const std::string lends_little = absl::StrReplaceAll(
      gpu_queue("a", 16, "cohortName: org"), {{"nominalQuota", "lendingLimit: 4, nominalQuota"}});
  create(small_cluster() + lends_little + gpu_queue("b", 16, "cohortName: org") +
         indexed_job({.name = "one", .pods = 2, .queue = "a"}) +
         indexed_job({.name = "two", .queue = "b"}));
  std::map<std::string, double> written;
  for (const dialects::SetQueueStatus& write : play<dialects::SetQueueStatus>(3s)) {
    if (write.kind != dialects::SetQueueStatus::Kind::ClusterQueue) continue;
    const dialects::QueueStatus::Use& use = write.status.uses.at(0);
    written[write.object.name] = use.units(use.admitted);
  }
  using testing::Pair;
  EXPECT_THAT(written, testing::ElementsAre(Pair("a", 16), Pair("b", 8)));

  const engine::QuotaForest& quotas = scheduler.engine().quotas();
  std::vector<std::pair<std::string, double>> listed;
  for (const status::QueueRow& row : status::queue_rows(quotas, scheduler.cache()))
    listed.emplace_back(row.name, row.usage.at(0).used);
  EXPECT_THAT(listed, testing::ElementsAre(Pair("cohort org", 24), Pair("a", 16), Pair("b", 8)));
  EXPECT_THAT(status::QuotaTotals(quotas).by_resource("cohort org"),
              testing::ElementsAre(Pair("nvidia.com/gpu", 24)));
}

}  // namespace
}  // namespace muster::test
