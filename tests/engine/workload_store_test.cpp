#include "engine/workload_store.h"

#include <memory>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace muster::test {
namespace {

using engine::WorkloadPhase;

TEST(WorkloadPhase, FollowsFromWhatTheWorkloadHas) {
  engine::WorkloadInfo workload{};
  EXPECT_EQ(workload.phase(), WorkloadPhase::Blocked);
  workload.queue_handle.emplace();
  EXPECT_EQ(workload.phase(), WorkloadPhase::Pending);
  workload.preemption = std::make_unique<engine::PendingPreemption>();
  EXPECT_EQ(workload.phase(), WorkloadPhase::Preempting);

  workload.preemption.reset();
  workload.admission = std::make_unique<Admission>();
  workload.started_at = Time{};
  EXPECT_EQ(workload.phase(), WorkloadPhase::Admitted);
  workload.is_admission_recorded = true;
  EXPECT_EQ(workload.phase(), WorkloadPhase::Running);
  workload.preemption = std::make_unique<engine::PendingPreemption>();
  EXPECT_EQ(workload.phase(), WorkloadPhase::Repairing);
  EXPECT_TRUE(workload.may_grow());

  workload.eviction = std::make_unique<Eviction>();
  EXPECT_EQ(workload.phase(), WorkloadPhase::Evicting);
  EXPECT_FALSE(workload.may_grow());
}

TEST(WorkloadStore, ListsEachDirtyWorkloadOnceWithIncrementsLast) {
  constexpr WorkloadId kGang{1};
  constexpr WorkloadId kIncrement{2};
  constexpr WorkloadId kOther{3};
  constexpr WorkloadId kUnknown{4};
  const engine::Ledger ledger;
  engine::WorkloadStore store(ledger);
  store.set_spec(store.find_or_add(kGang).first, {});
  store.set_spec(store.find_or_add(kIncrement).first, {.gang = kGang});
  store.set_spec(store.find_or_add(kOther).first, {});

  for (const WorkloadId id : {kIncrement, kOther, kUnknown, kGang, kOther}) store.mark_dirty(id);
  EXPECT_THAT(store.take_dirty(), testing::ElementsAre(kOther, kGang, kIncrement));
  EXPECT_FALSE(store.has_dirty());
}

}  // namespace
}  // namespace muster::test
