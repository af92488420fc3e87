#include "scheduler/status/reasons.h"

#include <string>
#include <utility>

#include <gmock/gmock.h>

namespace muster::test {
namespace {

using status::PendingReason;

engine::FlavorRefusal flavor_refused(engine::FlavorRefusal::Cause cause) {
  return {.flavor = "gpu", .cause = cause};
}

engine::FlavorRefusal flavor_without_capacity() {
  return {.flavor = "gpu", .shortfall = engine::Shortfall{}};
}

TEST(Reasons, TheFlavorThatCameClosestDecides) {
  using enum engine::FlavorRefusal::Cause;
  engine::Refusal refusal{.flavors = {flavor_refused(Tainted)}};
  EXPECT_EQ(status::classify(refusal), PendingReason::NoMatchingFlavor);
  refusal.flavors.push_back(flavor_refused(NeverEnough));
  EXPECT_EQ(status::classify(refusal), PendingReason::ExceedsMaxQuota);
  refusal.flavors.push_back(flavor_refused(NoCapacity));
  EXPECT_EQ(status::classify(refusal), PendingReason::TopologyMismatch);
  refusal.flavors.push_back(flavor_refused(QuotaInUse));
  EXPECT_EQ(status::classify(refusal), PendingReason::QuotaInUse);
  refusal.flavors.push_back(flavor_without_capacity());
  EXPECT_EQ(status::classify(refusal), PendingReason::NoCapacity);
}

TEST(Reasons, APodIsUnschedulableOnlyIfAnAutoscalerShouldAddNodes) {
  const auto pod_condition = [](const engine::Refusal& refusal) {
    return std::string(status::names_of(status::classify(refusal)).pod_condition);
  };
  using enum engine::ScaleUpStatus::Kind;
  engine::Refusal refusal{.flavors = {flavor_without_capacity()}, .would_delay = "team/other"};
  EXPECT_EQ(pod_condition(refusal), "Unschedulable");
  for (const auto& [kind, expected] : {std::pair(NoGroup, "Unschedulable"),
                                       {Booting, "WaitingForNodes"},
                                       {Requested, "WaitingForNodes"},
                                       {NoQuota, "WaitingForQuota"}}) {
    refusal.scale_up = engine::ScaleUpStatus{kind};
    EXPECT_EQ(pod_condition(refusal), expected);
  }
  refusal.blocker = Blocker{Blocker::Kind::Held, "is gated"};
  EXPECT_EQ(pod_condition(refusal), "Held");
  EXPECT_EQ(pod_condition({.would_delay = "team/other"}), "WaitingForReservation");
  EXPECT_EQ(pod_condition({.partial_gang = engine::PartialGang{1, 2}}), "Incomplete");
}

TEST(Reasons, TheTableOfEvictionsAgreesWithTheEngineOnWhatIsARelease) {
  for (int value = 0; value <= static_cast<int>(Eviction::Cause::Repair); ++value) {
    const Eviction eviction{static_cast<Eviction::Cause>(value)};
    const status::EvictionReasonNames names = status::names_of(eviction.cause);
    EXPECT_EQ(names.preempted == nullptr, eviction.is_release()) << value;
    EXPECT_STREQ(names.event, eviction.is_release() ? "Released" : "Preempted") << value;
  }
}

}  // namespace
}  // namespace muster::test
