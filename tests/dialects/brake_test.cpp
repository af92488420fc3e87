#include "dialects/muster/brake.h"

#include <gmock/gmock.h>

#include "engine/brake.h"
#include "support/object.h"

namespace muster::test {
namespace {

using testing::HasSubstr;

dialects::BrakeObject brake_with(const std::string& data) {
  return dialects::decode_brake(
      Object(R"({"metadata":{"name":"muster-brake"},"data":)" + data + '}'));
}

TEST(BrakeObject, APauseThatCannotBeReadIsOnAndHarmsNoOther) {
  const dialects::BrakeObject brake =
      brake_with(R"({"evictions":"pasued","admissions":"running","scaling":"PAUSED"})");
  EXPECT_EQ(brake.pauses, (Pauses{.evictions = true, .scaling = true}));
  EXPECT_THAT(brake.error, HasSubstr("pasued"));
}

TEST(BrakeObject, ALaterFormatIsRefusedByItsNumberAndItsPausesHold) {
  const dialects::BrakeObject brake = brake_with(R"({"format":"7","evictions":"Paused"})");
  EXPECT_TRUE(brake.is_newer);
  EXPECT_THAT(brake.error, HasSubstr("in format 7"));
  EXPECT_TRUE(brake.pauses.evictions);
}

TEST(BrakeObject, PartsOfGpusAddUpAgainstTheCapAndAreStoredAsWholeOnes) {
  const Time noon = parse_time("2026-03-01T12:00:30Z").value();
  engine::Brake brake(1);
  for (int quarter = 0; quarter < 4; ++quarter) {
    EXPECT_TRUE(brake.allows_eviction(kWholeCard / 4));
    brake.count_eviction(kWholeCard / 4, noon);
    EXPECT_EQ(brake.evictions_by_minute().begin()->second, 1);
    brake.set({}, brake.evictions_by_minute(), {});
  }
  EXPECT_FALSE(brake.allows_eviction(1));
}

TEST(BrakeObject, ASuccessorHasOnlyWhatIsLeftOfTheCap) {
  using namespace std::chrono_literals;
  const Time noon = parse_time("2026-03-01T12:00:30Z").value();
  engine::Brake first(24);
  first.count_eviction(16 * kWholeCard, noon);
  const dialects::BrakeObject stored = dialects::decode_brake(Object(dialects::encode_brake(
      {.evicted = first.evictions_by_minute(), .crashes = {{"a/b", {2, noon}}}})));
  EXPECT_EQ(stored.crashes.at("a/b").count, 2);

  engine::Brake second(24);
  for (int echo = 0; echo < 2; ++echo) second.set({}, stored.evicted, {});
  second.expire_evictions(noon + 1h);
  EXPECT_TRUE(second.allows_eviction(8 * kWholeCard));
  EXPECT_FALSE(second.allows_eviction(9 * kWholeCard));
  second.expire_evictions(noon + 61min);
  EXPECT_TRUE(second.allows_eviction(24 * kWholeCard));
}

}  // namespace
}  // namespace muster::test
