#include <random>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "scheduler/controllers/harness.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using dialects::Bind;
using dialects::SetWaiting;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using enum controllers::Outcome::Kind;

class Binder : public ControlTest {
 protected:
  // Two pods compete for the only node. Returns the bind of the first, which has no outcome yet.
  loop::PendingWrite first_bind() {
    create(rack("b0-r0", 1) + lone_pods({.name = "p", .pods = 2}));
    show_changes();
    return turn().at(0);
  }
};

TEST_F(Binder, ABindWithNoAnswerIsFencedOffBeforeItsRoomIsUsedAgain) {
  const loop::PendingWrite bind = first_bind();
  answer(bind, Unknown);
  EXPECT_THAT(turn(), IsEmpty());
  pass(250ms);
  const loop::PendingWrite fence = turn().at(0);
  ASSERT_TRUE(std::holds_alternative<SetWaiting>(fence.write.action));
  EXPECT_EQ(cluster.perform(fence.write).kind, Done);
  answer(fence, Done);

  EXPECT_EQ(cluster.perform(bind.write).kind, Outdated) << "the bind arrives late";
  EXPECT_THAT(settle<Bind>(), SizeIs(1));
  EXPECT_EQ(node_of("p-0"), "b0-r0-n0");
}

TEST_F(Binder, StoresTheRanksOfAGroupOfBarePods) {
  create(rack("b0-r0", 2) + pod_group({.name = "team", .pods = 2}));
  std::vector<std::optional<int>> ranks;
  for (const Bind& bind : settle<Bind>()) ranks.push_back(bind.rank);
  EXPECT_THAT(ranks, testing::UnorderedElementsAre(0, 1));
}

TEST_F(Binder, ABindThatSucceededUnheardKeepsItsNode) {
  const loop::PendingWrite bind = first_bind();
  cluster.perform(bind.write);
  answer(bind, Unknown);
  pass(250ms);
  const loop::PendingWrite fence = turn().at(0);
  answer(fence, cluster.perform(fence.write).kind);
  EXPECT_THAT(settle<Bind>(), IsEmpty());
  EXPECT_EQ(node_of("p-1"), "");
}

TEST_F(Binder, ThrottlingPausesAllWrites) {
  scheduler.on_outcome(first_bind(), {Throttled, "", 3s}, cluster.now());
  pass(2999ms);
  EXPECT_THAT(turn(), IsEmpty());
  EXPECT_EQ(scheduler.next_write_time(), cluster.now() + 1ms);
  pass(1ms);
  EXPECT_THAT(settle<Bind>(), SizeIs(1));
}

TEST_F(Binder, ARefusedPodGivesWayAndSaysWhy) {
  answer(first_bind(), Refused);
  EXPECT_EQ(settle<Bind>().at(0).object.name, "p-1");
  EXPECT_THAT(
      scheduler.engine().explain(scheduler.cache().pod("default/p-0")->entry->id)->blocker->message,
      HasSubstr("its bind to b0-r0-n0 failed: it went wrong"));
}

TEST_F(Binder, APodMadeAgainUnderItsNameIsNotTheOneThatWasBound) {
  const loop::PendingWrite bind = first_bind();
  cluster.erase_pod("default/p-0");
  create(lone_pods({.name = "p", .gpus = 9}));
  EXPECT_EQ(cluster.perform(bind.write).kind, Outdated);
  answer(bind, Outdated);
  settle<Bind>();
  EXPECT_EQ(node_of("p-0"), "");
  EXPECT_EQ(node_of("p-1"), "b0-r0-n0");
}

// Writes are lost, late, repeated or unanswered, and the watch lags.
class FaultyCluster : public Harness {
 public:
  explicit FaultyCluster(int seed) : random_(seed) {
    create(topology() + rack("b0-r0", 3) + rack("b0-r1", 3));
    for (int job = 0; job < 4; ++job) {
      const std::string name = fmt::format("j{}", job);
      create(indexed_job({.name = name, .pods = 4, .gpus = 4, .annotations = kRequireRack}));
      for (int pod = 0; pod < 4; ++pod) pods_.push_back(fmt::format("{}-{}", name, pod));
    }
    create(lone_pods({.name = "lone", .pods = 6, .gpus = 4}));
    for (int pod = 0; pod < 6; ++pod) pods_.push_back(fmt::format("lone-{}", pod));
  }

  void blow() {
    for (size_t count = random_() % 8; count > 0 && !unseen.empty(); --count) show_next_change();
    pass(100ms);
    std::ranges::copy(turn(), std::back_inserter(unanswered_));
    std::ranges::shuffle(unanswered_, random_);
    for (size_t count = random_() % 4; count > 0 && !unanswered_.empty(); --count) mishandle();
    if (!strays_.empty() && random_() % 4 == 0)
      cluster.perform(strays_[random_() % strays_.size()]);
  }

  void calm() {
    for (const auto& pending : unanswered_) answer(pending, cluster.perform(pending.write).kind);
    for (int round = 0; round < 4; ++round, pass(31s)) settle<Bind>();
    for (const controllers::Write& write : strays_) cluster.perform(write);
  }

  // The number of bound pods on each node and of each workload.
  std::map<std::string, int> bound_pods() const {
    std::map<std::string, int> counts;
    for (const std::string& pod : pods_) {
      if (node_of(pod).empty()) continue;
      ++counts[node_of(pod)];
      ++counts[pod.substr(0, pod.find('-'))];
    }
    return counts;
  }

 private:
  void mishandle() {
    const loop::PendingWrite pending = unanswered_.back();
    unanswered_.pop_back();
    switch (random_() % 6) {
      case 0:
        return answer(pending, Throttled);
      case 1:
        cluster.perform(pending.write);
        [[fallthrough]];
      case 2:
        strays_.push_back(pending.write);
        return answer(pending, Unknown);
      case 3:
        cluster.perform(pending.write);
        [[fallthrough]];
      default:
        return answer(pending, cluster.perform(pending.write).kind);
    }
  }

  std::mt19937 random_;
  std::vector<std::string> pods_;
  std::vector<loop::PendingWrite> unanswered_;
  std::vector<controllers::Write> strays_;
};

TEST(BinderUnderFaults, FillsEveryNodeOverfillsNoneAndSplitsNoGang) {
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    FaultyCluster storm(seed);
    for (int gust = 0; gust < 150; ++gust) storm.blow();
    storm.calm();
    int nodes = 0;
    for (const auto& [name, pods] : storm.bound_pods()) {
      nodes += name.starts_with('b') ? 1 : 0;
      if (name != "lone") {
        EXPECT_EQ(pods, name.starts_with('b') ? 2 : 4) << name;
      }
    }
    EXPECT_EQ(nodes, 6);
  }
}

}  // namespace
}  // namespace muster::test
