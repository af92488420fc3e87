// One team's burst must not hold up another team's writes.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "scheduler/controllers/harness.h"

namespace muster::test {
namespace {

constexpr int kBurst = 40;

class WriteOrder : public testing::Test, public Harness {
 protected:
  WriteOrder() : Harness({.dry_runs_pods = true}) {
    create(rack("b0-r0", 6) + R"(---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: gpu}}
)" + gpu_queue("full", 0) +
           gpu_queue("also-full", 0) + gpu_queue("large", kBurst) + gpu_queue("small", 1));
    settle<dialects::Bind>();
  }

  void submit(const std::string& queue, int jobs) {
    for (int job = 0; job < jobs; ++job)
      create(indexed_job({.name = fmt::format("{}-{}", queue, job), .gpus = 1, .queue = queue}));
  }

  // Carries out one write at a time. Returns how many it took until `is_done`.
  int writes_until(absl::FunctionRef<bool()> is_done, loop::WriteRoom room) {
    for (int writes = 0;; ++writes) {
      jobs.run();
      show_changes();
      scheduler.apply_changes(cluster.now());
      scheduler.decide(cluster.now());
      if (is_done()) return writes;
      const std::optional<loop::PendingWrite> pending = scheduler.next_write(cluster.now(), room);
      if (!pending) return INT32_MAX;
      scheduler.on_outcome(*pending, cluster.perform(pending->write), cluster.now());
    }
  }
};

// Its dry run, its Workload, that Workload's status, its resumption and its bind.
constexpr int kWritesToStart = 5;

TEST_F(WriteOrder, WorkThatCanStartNeedsNoWriteOfWorkThatWaits) {
  submit("full", kBurst);
  submit("small", 1);
  EXPECT_EQ(writes_until([&] { return runs("small-0"); }, loop::WriteRoom::OnlyUrgent),
            kWritesToStart);
  EXPECT_FALSE(job("full-0").kueue_workload);
}

TEST_F(WriteOrder, QueuesTakeTurnsForTheWorkloadsOfWorkThatWaits) {
  submit("full", kBurst);
  submit("also-full", 1);
  EXPECT_LT(writes_until([&] { return job("also-full-0").kueue_workload != nullptr; },
                         loop::WriteRoom::Any),
            kBurst + kBurst / 2);  // the dry runs go first
}

TEST_F(WriteOrder, QueuesTakeTurnsForTheirBinds) {
  create(lone_pods({.name = "many", .pods = kBurst, .gpus = 1}) +
         "---\n{apiVersion: v1, kind: Pod, metadata: {name: one, namespace: other},"
         " spec: {schedulerName: muster, containers: [{name: main, image: none}]}}\n");
  const std::vector<dialects::Bind> binds = settle<dialects::Bind>();
  ASSERT_THAT(binds, testing::SizeIs(kBurst + 1));
  EXPECT_TRUE(binds[0].object.name == "one" || binds[1].object.name == "one");
}

}  // namespace
}  // namespace muster::test
