#include "dialects/muster/history.h"

#include <gmock/gmock.h>

#include "support/object.h"

namespace muster::dialects {
namespace {

using namespace std::chrono_literals;

// Clusters hold this, so it must always open.
TEST(History, OpensAndWritesTheFirstFormat) {
  const test::Object stored(R"({"metadata": {"name": "muster-history"}, "data": {
    "format": "1",
    "outcomes": "{\"fetch\":{\"fate\":\"Succeeded\",\"created\":\"2026-01-02T03:04:05Z\"}}",
    "runTimes": "{\"train\":{\"seconds\":[60,90],\"updated\":\"2026-01-02T04:00:00Z\"}}"}})");
  const HistoryObject history = decode_history(stored);
  EXPECT_EQ(history.outcomes.at("fetch").outcome, RunOutcome::Succeeded);
  EXPECT_THAT(history.run_times.at("train").latest, testing::ElementsAre(60s, 90s));
  for (const auto& [key, text] : encode_history(history))
    EXPECT_EQ(text, stored["data"][key].text());
}

TEST(History, KnowsALaterFormat) {
  const test::Object stored(R"({"metadata": {"name": "muster-history"}, "data": {"format": "2"}})");
  EXPECT_TRUE(decode_history(stored).is_newer);
}

}  // namespace
}  // namespace muster::dialects
