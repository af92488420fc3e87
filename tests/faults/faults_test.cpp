#include <map>
#include <string>

#include <gtest/gtest.h>

#include "faults/fault_trial.h"

namespace muster::faults {
namespace {

constexpr uint64_t kSeedsToCatch = 1000;

bool is_repeatable(uint64_t seed, Bug bug, Family family = Family::Plain) {
  const size_t first = run_trial(seed, bug, family).fingerprint;
  return run_trial(seed, bug, family).fingerprint == first;
}

bool is_caught(Bug bug, const std::string& promise) {
  for (uint64_t seed = 0; seed < kSeedsToCatch; ++seed) {
    if (run_trial(seed, bug).violation.starts_with(promise)) return true;
  }
  return false;
}

TEST(Faults, EveryPromiseIsKept) {
  TrialResult sum;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const TrialResult trial_result = run_trial(seed);
    EXPECT_EQ(trial_result.violation, "") << "./dev faults --show " << seed;
    sum.evictions += trial_result.evictions;
    sum.crashes += trial_result.crashes;
  }
  EXPECT_GT(sum.evictions, 100);
  EXPECT_GT(sum.crashes, 100);
}

TEST(Faults, EveryPromiseIsKeptWhileGangsGrowAndShrink) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    EXPECT_EQ(run_trial(seed, Bug::None, Family::Elastic).violation, "")
        << "./dev faults --elastic --show " << seed;
  }
}

TEST(Faults, EveryPromiseIsKeptWithDevicesVolumesAndNodeGroups) {
  TrialResult sum;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const TrialResult trial_result = run_trial(seed, Bug::None, Family::Devices);
    EXPECT_EQ(trial_result.violation, "") << "./dev faults --devices --show " << seed;
    sum.evictions += trial_result.evictions;
    sum.crashes += trial_result.crashes;
    sum.resizes += trial_result.resizes;
  }
  EXPECT_GT(sum.evictions, 100);
  EXPECT_GT(sum.crashes, 100);
  EXPECT_GT(sum.resizes, 100);
}

TEST(Faults, RareElasticStoriesKeepEveryPromise) {
  const std::map<uint64_t, std::string> scenarios = {
      {4026, "the minimum succeeds while its Workload says that pods are not ready"},
      {4163, "the pods of the minimum have succeeded, and the others still wait"},
      {9273, "a Job shrinks, and grows again before its Workload says so"},
      {10758, "the node of a whole quorum is deleted before its pods"},
      {10845, "a gang that was resized loses a member, and the leader crashes"},
      {16076, "a Job shrinks, and its surplus pods are not deleted yet"},
      {18064, "the node of a whole quorum is deleted and comes back"}};
  for (const auto& [seed, scenario] : scenarios)
    EXPECT_EQ(run_trial(seed, Bug::None, Family::Elastic).violation, "") << scenario;
}

TEST(Faults, RareStoriesKeepEveryPromise) {
  const std::map<uint64_t, std::string> scenarios = {
      {4492, "a queue's own nodes have room, but the placer chooses others"},
      {6189, "the same"},
      {18137, "a group is made again while its admission stands"},
      {23536, "a group is made again with another priority"},
      {95946, "a group is made again with terms that cannot be read"},
      {53399, "another scheduler takes a node that is planned for work with a promise"},
      {54760, "an earlier leader's bind lands after the pod's claim is given other devices"},
      {60160, "quota that comes back at a guessed time is reserved by one pod after another"},
      {38593, "small pods reserve behind a gang whose start is a guess"},
      {75641, "a Job is resumed by a write that lands after its eviction"},
      {84089, "a pod that has succeeded is gone before its Job's status says so"},
      {41293, "a pod of an earlier Volcano Job of that name is on a dead node"},
      {51463, "two reservations that gain nothing would lapse in turn"},
      {65451, "a protected group has lost all its pods"}};
  for (const auto& [seed, scenario] : scenarios)
    EXPECT_EQ(run_trial(seed).violation, "") << scenario;
}

TEST(Faults, TheSameSeedGivesTheSameWrites) {
  for (uint64_t seed = 300; seed < 350; ++seed) EXPECT_TRUE(is_repeatable(seed, Bug::None)) << seed;
  for (uint64_t seed = 300; seed < 320; ++seed)
    EXPECT_TRUE(is_repeatable(seed, Bug::None, Family::Devices)) << seed;
  EXPECT_FALSE(is_repeatable(0, Bug::RemembersOtherTrials) &&
               is_repeatable(1, Bug::RemembersOtherTrials));
}

struct PlantedFault {
  const char* name;
  Bug bug;
  const char* promise;
};

class PlantedBug : public testing::TestWithParam<PlantedFault> {};

TEST_P(PlantedBug, IsCaught) { EXPECT_TRUE(is_caught(GetParam().bug, GetParam().promise)); }

INSTANTIATE_TEST_SUITE_P(Faults, PlantedBug,
                         testing::ValuesIn(std::vector<PlantedFault>{
                             {"OverlooksOtherSchedulers", Bug::OverlooksOtherSchedulers, "node"},
                             {"TakesSilenceForRefusal", Bug::TakesSilenceForRefusal, "node"},
                             {"LeadsBeforeCatchingUp", Bug::LeadsBeforeCatchingUp, "node"},
                             {"OverlooksAllocations", Bug::OverlooksAllocations, "device"},
                             {"DoublesQuota", Bug::DoublesQuota, "quota"},
                             {"OverlooksQueues", Bug::OverlooksQueues, "admission"},
                             {"OverlooksTaints", Bug::OverlooksTaints, "constraint"},
                             {"OverlooksRacks", Bug::OverlooksRacks, "constraint"},
                             {"NeverReleases", Bug::NeverReleases, "gang"},
                             {"InvertsPriorities", Bug::InvertsPriorities, "eviction"},
                             {"TakesPodsForLost", Bug::TakesPodsForLost, "eviction"},
                             {"TakesPodsForFailed", Bug::TakesPodsForFailed, "lost"},
                             {"DeletesWhatSucceeded", Bug::DeletesWhatSucceeded, "run twice"},
                             {"NeverReclaims", Bug::NeverReclaims, "guarantee"},
                             {"NeverReserves", Bug::NeverReserves, "starvation"},
                             {"ProtectsAll", Bug::ProtectsAll, "priority"},
                             {"OverlooksProtection", Bug::OverlooksProtection, "protection"},
                             {"OverlooksNever", Bug::OverlooksPreemptionPolicy, "eviction"},
                             {"DropsUnreadableTerms", Bug::DropsUnreadableTerms, "way round"},
                             {"OverlooksEnds", Bug::OverlooksEnds, "progress"},
                             {"OverlooksItsOwnStatus", Bug::OverlooksItsOwnStatus, "rest"},
                         }),
                         [](const testing::TestParamInfo<PlantedFault>& plant) {
                           return plant.param.name;
                         });

class PlantedDeviceBug : public testing::TestWithParam<PlantedFault> {};

// A scenario counts only if it keeps that promise without the bug.
TEST_P(PlantedDeviceBug, IsCaught) {
  const auto breaks = [](uint64_t seed, Bug bug) {
    return run_trial(seed, bug, Family::Devices).violation.starts_with(GetParam().promise);
  };
  for (uint64_t seed = 0; seed < kSeedsToCatch; ++seed) {
    if (breaks(seed, GetParam().bug) && !breaks(seed, Bug::None)) return;
  }
  FAIL() << "no scenario breaks the promise";
}

INSTANTIATE_TEST_SUITE_P(
    Faults, PlantedDeviceBug,
    testing::ValuesIn(std::vector<PlantedFault>{
        {"DoublesCardMemory", Bug::DoublesCardMemory, "card memory"},
        {"OverlooksSharers", Bug::OverlooksSharers, "card sharers"},
        {"DoublesGpus", Bug::DoublesGpus, "whole card"},
        {"OverlooksAllocations", Bug::OverlooksAllocations, "device"},
        {"OverlooksClaims", Bug::OverlooksClaims, "claim"},
        {"OverlooksVolumeAffinity", Bug::OverlooksVolumeAffinity, "volume reach"},
        {"TakesVolumesForAvailable", Bug::TakesVolumesForAvailable, "volume binding"},
        {"OverlooksAttachLimits", Bug::OverlooksAttachLimits, "attach limit"},
        {"OverlooksMaxSize", Bug::OverlooksMaxSize, "node group"},
        {"DoublesQuota", Bug::DoublesQuota, "quota"},
        {"NeverReleases", Bug::NeverReleases, "gang"},
        {"OverlooksEnds", Bug::OverlooksEnds, "progress"},
        {"NeverBuys", Bug::NeverBuys, "scale-up"},
        {"TakesPodsForLost", Bug::TakesPodsForLost, "endless evictions"},
        {"TakesNewNodesForUnready", Bug::TakesNewNodesForUnready, "endless purchases"},
    }),
    [](const testing::TestParamInfo<PlantedFault>& plant) { return plant.param.name; });

}  // namespace
}  // namespace muster::faults
