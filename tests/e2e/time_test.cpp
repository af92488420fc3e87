#include <csignal>

#include <fmt/format.h>

#include "e2e/cluster_test.h"

namespace muster::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const Kind kConfigMap{"v1", "ConfigMap"};

class InTime : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    start({.cluster = {.blocks = 1, .racks_per_block = 1, .nodes_per_rack = 3}});
  }

  sandbox::SchedulerProcess& start_scheduler() {
    return sandbox().start_scheduler({"--leader-elect=false", "--reserve-after=1s"});
  }

  static Work limited(std::string name, int seconds, int pods = 1) {
    return {.name = std::move(name),
            .pods = pods,
            .spec = fmt::format("schedulerName: muster, activeDeadlineSeconds: {}", seconds)};
  }
};

TEST_F(InTime, AGangReservesShortWorkBackfillsAndAGuestGivesWayEvenAfterARestart) {
  sandbox::SchedulerProcess& first = start_scheduler();
  api().create(indexed_job(limited("holder", 3600)));
  ASSERT_TRUE(binds("holder", 1));
  api().create(indexed_job(limited("gang", 600, 3)));
  ASSERT_TRUE(waits_saying("gang", "has reserved 3 nodes; expected to start at 20"));
  EXPECT_TRUE(reports(first, "muster_reservations 1"));

  api().create(indexed_job(limited("long", 7200)));
  ASSERT_TRUE(waits_saying("long", "would delay the reservation of default/gang"));
  api().create(indexed_job(limited("short", 600)) +
               indexed_job({.name = "guest", .annotations = R"(muster.dev/backfill: "true")"}));
  ASSERT_TRUE(binds("short", 1));
  ASSERT_TRUE(binds("guest", 1));
  EXPECT_EQ(live_pods("guest")[0]["metadata"]["annotations"]["muster.dev/backfilled"].text(),
            "true");

  first.process().signal(SIGKILL);
  first.process().wait();
  start_scheduler();
  api().remove(kJob, "short");
  api().remove(kJob, "holder");
  ASSERT_TRUE(binds("gang", 3));
  EXPECT_THAT(nodes_of("long"), IsEmpty());
  EXPECT_TRUE(eventually([&] { return events("Preempted"); }, Not(IsEmpty())));
  EXPECT_THAT(events("Preempted"),
              ElementsAre(HasSubstr("default/guest was backfill, and gave way")));
  expect_no_node_overfilled();
}

TEST_F(InTime, ADependantStartsAfterWhatItWaitsForEvenIfThatWasDeletedBeforeARestart) {
  sandbox::SchedulerProcess& first = start_scheduler();
  api().create(gpu_queue("team", 24) +
               indexed_job({.name = "train",
                            .annotations = R"(muster.dev/depends-on: "fetch,clean")",
                            .queue = "team"}));
  ASSERT_TRUE(waits_saying("train", "waits for fetch to succeed, but it does not exist"));
  api().create(indexed_job({.name = "fetch", .annotations = "muster.dev/runs-for: 1s"}));
  ASSERT_TRUE(becomes(kConfigMap, "muster-history",
                      has_field({"data", "outcomes"}, HasSubstr("Succeeded"))));

  first.process().signal(SIGKILL);
  first.process().wait();
  api().remove(kJob, "fetch");
  start_scheduler();
  EXPECT_THAT(nodes_of("train"), IsEmpty());
  api().create(indexed_job({.name = "clean", .annotations = "muster.dev/runs-for: 1s"}));
  EXPECT_TRUE(binds("train", 1));
}

}  // namespace
}  // namespace muster::test
