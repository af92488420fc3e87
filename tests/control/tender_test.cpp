#include "control/dispatch/tender.h"

#include <gtest/gtest.h>

namespace muster::control::dispatch {
namespace {

using namespace std::chrono_literals;
using enum dialects::Bid::Kind;

class Tendering : public testing::Test {
 protected:
  Tender open(bool only_now = false) {
    Tender tender(workers, {}, {{"slow"}, {"quick"}}, only_now, now);
    asked.clear();
    while (const std::optional<WriteAbroad> question = tender.next_question(now))
      asked.push_back(question->cluster);
    return tender;
  }

  Workers workers;
  Time now{1h};
  std::vector<std::string> asked;
};

TEST_F(Tendering, ASilentWorkerIsWaitedForOnceAndAskedOnlySoOften) {
  Tender first = open();
  first.hear("quick", {Now}, now);
  EXPECT_FALSE(first.is_settled(now));
  now = first.wake(now);
  ASSERT_TRUE(first.is_settled(now));
  EXPECT_EQ(first.close(now), "quick");

  for (int round = 0; round < 5; ++round) {
    workers.manner("quick").open_questions = 0;
    Tender next = open();
    next.hear("quick", {Later}, now);
    EXPECT_TRUE(next.is_settled(now));
  }
  EXPECT_EQ(asked, std::vector<std::string>{"quick"});
}

TEST_F(Tendering, AJobThatOnlyASlowWorkerTakesWaitsForItAndHoldsNoOtherUp) {
  workers.manner("slow").is_slow = true;
  Tender tender = open();
  tender.hear("quick", {Never}, now);
  EXPECT_FALSE(tender.holds_others_up(now));
  EXPECT_FALSE(tender.is_settled(now += 5s));
  tender.hear("slow", {Later}, now);
  EXPECT_EQ(tender.close(now), "slow");
}

TEST_F(Tendering, ThePreferredWorkerEndsItByStartingNow) {
  Tender tender = open();
  tender.hear("slow", {Now}, now);
  EXPECT_TRUE(tender.is_settled(now));
  EXPECT_EQ(tender.close(now), "slow");
}

TEST_F(Tendering, AStandbyIsAskedAgainButNotForEver) {
  Tender tender = open(true);
  tender.hear("quick", {Later, "is full", 1s}, now);
  int questions = 0;
  do {
    --workers.manner("slow").open_questions;
    tender.hear("slow", {AskAgain, "no leader"}, now);
  } while (++questions < 100 && tender.next_question(now));
  EXPECT_EQ(questions, 10);
  EXPECT_EQ(tender.close(now), "");
  EXPECT_EQ(tender.refusals(), "in slow, no leader; in quick, is full");
}

}  // namespace
}  // namespace muster::control::dispatch
