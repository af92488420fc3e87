#include "scheduler/controllers/multikueue/bid_round.h"

#include <gtest/gtest.h>

namespace muster::controllers::multikueue {
namespace {

using namespace std::chrono_literals;
using enum dialects::Bid::Kind;

class Bidding : public testing::Test {
 protected:
  BidRound open(bool only_now = false) {
    BidRound round(worker_cache, {}, {{"slow"}, {"quick"}}, only_now, now);
    asked.clear();
    while (const std::optional<dialects::WorkerWrite> request = round.next_request(now))
      asked.push_back(request->cluster);
    return round;
  }

  WorkerCache worker_cache;
  Time now{1h};
  std::vector<std::string> asked;
};

TEST_F(Bidding, ASilentWorkerIsWaitedForOnceAndAskedOnlySoOften) {
  BidRound first = open();
  first.on_bid("quick", {Now}, now);
  EXPECT_FALSE(first.is_decided(now));
  now = first.next_deadline(now);
  ASSERT_TRUE(first.is_decided(now));
  EXPECT_EQ(first.close(now), "quick");

  for (int round = 0; round < 5; ++round) {
    worker_cache.latency("quick").requests_in_flight = 0;
    BidRound next = open();
    next.on_bid("quick", {Later}, now);
    EXPECT_TRUE(next.is_decided(now));
  }
  EXPECT_EQ(asked, std::vector<std::string>{"quick"});
}

TEST_F(Bidding, AJobThatOnlyASlowWorkerTakesWaitsForItAndHoldsNoOtherUp) {
  worker_cache.latency("slow").is_slow = true;
  BidRound round = open();
  round.on_bid("quick", {Never}, now);
  EXPECT_FALSE(round.blocks_other_rounds(now));
  EXPECT_FALSE(round.is_decided(now += 5s));
  round.on_bid("slow", {Later}, now);
  EXPECT_EQ(round.close(now), "slow");
}

TEST_F(Bidding, ThePreferredWorkerEndsItByStartingNow) {
  BidRound round = open();
  round.on_bid("slow", {Now}, now);
  EXPECT_TRUE(round.is_decided(now));
  EXPECT_EQ(round.close(now), "slow");
}

TEST_F(Bidding, AStandbyIsAskedAgainButNotForEver) {
  BidRound round = open(true);
  round.on_bid("quick", {Later, "is full", 1s}, now);
  int questions = 0;
  do {
    --worker_cache.latency("slow").requests_in_flight;
    round.on_bid("slow", {AskAgain, "no leader"}, now);
  } while (++questions < 100 && round.next_request(now));
  EXPECT_EQ(questions, 10);
  EXPECT_EQ(round.close(now), "");
  EXPECT_EQ(round.refusals(), "in slow, no leader; in quick, is full");
}

}  // namespace
}  // namespace muster::controllers::multikueue
