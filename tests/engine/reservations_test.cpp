// Random arrivals on a small cluster, with the world's clock and run times played by the test.
#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "engine/queue_world.h"
#include "model/timer_queue.h"

namespace muster::test {
namespace {

using namespace std::chrono_literals;
using engine::Reservation;

enum class Limits { Exact, TooLong, Guessed, None };

class RandomArrivals {
 public:
  RandomArrivals(int seed, Limits limits, const ReservationSettings& reservation_settings)
      : random_(seed), limits_(limits), world_({.reservations = reservation_settings}) {
    const int nodes = 2 * pick(2, 4);
    for (int index = 0; index < nodes; ++index) {
      world_.engine.set_node(gpu_node(fmt::format("b0-r{}-n{}", index % 2, index)));
    }
    rack_ = nodes / 2;
    quota_ = Amount{8} * pick(rack_, nodes);
    QueueForest forest{{queue_with("a", quota_), queue_with("b", quota_)}, {kGpuFlavor}};
    for (Queue& queue : forest.queues) queue.preemption = {};
    world_.engine.set_queues(forest);
  }

  WorkloadId submit_gang() {
    return submit(
        pick(2, rack_), 8,
        {pick(0, 1) == 0 ? TopologyRequest::Kind::Required : TopologyRequest::Kind::Preferred,
         kRack});
  }

  void submit_small() { submit(1, Amount{1} << pick(0, 3), {}); }
  size_t waiting() const { return world_.engine.waiting_workloads(); }
  bool has_started(WorkloadId id) const { return started_.contains(id); }
  int pick(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }

  void play_for(Duration time) {
    for (const Time end = world_.now + time;;) {
      const Time deadline = act();
      world_.now = std::min({end, deadline, ends_.next_deadline()});
      if (world_.now == end) return;
    }
  }

  int backfills = 0;
  int evictions = 0;
  int promises_kept = 0;

 private:
  WorkloadId submit(int pods, Amount gpus, const TopologyRequest& request) {
    const Duration runs = std::chrono::minutes(pick(5, 50));
    Timing timing;
    if (limits_ == Limits::Exact) timing = {.limit = runs};
    if (limits_ == Limits::TooLong) {
      timing = {.limit = runs * pick(1, 4),
                .grace_period = pick(0, 2) * 1min,
                .backfills = pick(0, 3) == 0};
    }
    if (limits_ == Limits::Guessed) timing = {.expected = std::chrono::minutes(pick(5, 50))};
    const WorkloadId id =
        world_.submit(pick(0, 1) == 0 ? "a" : "b", pods, profiles_[gpus], 0, request, timing);
    run_times_[id] = runs;
    return id;
  }

  // Returns when the engine wants to be woken.
  Time act() {
    while (const std::optional<WorkloadId> id = ends_.take_due(world_.now)) {
      world_.engine.eviction(*id) ? world_.take_away(*id) : world_.finish(*id);
    }
    for (;;) {
      const engine::Decisions decisions = world_.engine.decide(world_.now, INT64_MAX);
      for (const WorkloadId id : decisions.admissions) note_start(id);
      for (const WorkloadId id : decisions.evictions) note_eviction(id);
      note_promises();
      if (world_.execute(decisions)) continue;
      check_room();
      return std::min(decisions.next_deadline, decisions.idle_deadline);
    }
  }

  void note_start(WorkloadId id) {
    started_.insert(id);
    ends_.set(id, world_.now + run_times_.at(id));
    backfills += world_.engine.start_of(id).second == StartKind::Backfilled ? 1 : 0;
    if (const auto promise = promised_.extract(id)) {
      EXPECT_LE(world_.now, promise.mapped()) << "a reserved start was delayed";
      ++promises_kept;
    }
  }

  void note_eviction(WorkloadId id) {
    const Timing& timing = world_.gangs.at(id).spec.timing;
    EXPECT_TRUE(timing.backfills) << "it did not agree to be evicted";
    ends_.set(id, world_.now + timing.grace_period);
    ++evictions;
  }

  // An early end may pull one reservation onto the nodes of a later one, so then only the first
  // start is certain.
  void note_promises() {
    for (const Reservation& reservation : world_.engine.reservations()) {
      if (limits_ != Limits::Exact && limits_ != Limits::TooLong) return;
      EXPECT_EQ(reservation.kind, Reservation::Kind::Timed);
      Time& promise = promised_.try_emplace(reservation.id, kNever).first->second;
      if (reservation.start > world_.now) promise = std::min(promise, reservation.start);
      if (limits_ == Limits::TooLong) return;
    }
  }

  void check_room() const {
    std::map<std::string, Amount> used;
    for (const auto& [id, gang] : world_.gangs) {
      for (const auto& [rank, node] : gang.nodes) {
        const Amount gpus = gang.spec.root.members[0].profile->shape->requests[kGpu];
        EXPECT_LE(used[node] += gpus, 8);
        EXPECT_LE(used[gang.spec.queue_binding->queue] += gpus, quota_);
      }
    }
  }

  std::mt19937 random_;
  Limits limits_;
  QueueWorld world_;
  int rack_ = 0;
  Amount quota_ = 0;
  std::map<Amount, ProfileRef> profiles_ = {{1, profile_of(gpu_shape(1))},
                                            {2, profile_of(gpu_shape(2))},
                                            {4, profile_of(gpu_shape(4))},
                                            {8, profile_of(gpu_shape(8))}};
  std::map<WorkloadId, Duration> run_times_;
  TimerQueue<WorkloadId> ends_;
  std::set<WorkloadId> started_;
  std::map<WorkloadId, Time> promised_;
};

class Backfill : public testing::TestWithParam<Limits> {};

TEST_P(Backfill, DelaysNoReservedStart) {
  int backfills = 0;
  int evictions = 0;
  int promises = 0;
  for (int seed = 0; seed < 20 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomArrivals arrivals(seed, GetParam(), {.depth = 1 + seed % 4});
    for (int count = 0; count < 80; ++count) {
      arrivals.pick(0, 3) == 0 ? static_cast<void>(arrivals.submit_gang())
                               : arrivals.submit_small();
      arrivals.play_for(std::chrono::minutes(arrivals.pick(0, 8)));
    }
    arrivals.play_for(100h);
    EXPECT_EQ(arrivals.waiting(), 0);
    backfills += arrivals.backfills;
    evictions += arrivals.evictions;
    promises += arrivals.promises_kept;
  }
  EXPECT_GT(backfills, 100);
  EXPECT_GT(promises, 100);
  EXPECT_EQ(evictions > 10, GetParam() == Limits::TooLong);
}

INSTANTIATE_TEST_SUITE_P(Limits, Backfill, testing::Values(Limits::Exact, Limits::TooLong));

// Small jobs keep coming for as long as the gangs wait. Returns whether they all started.
bool gangs_get_through(int seed, Limits limits, const ReservationSettings& reservation_settings) {
  RandomArrivals arrivals(seed, limits, reservation_settings);
  std::vector<WorkloadId> gangs;
  for (int round = 0; round < 100; ++round) {
    while (arrivals.waiting() < 12) {
      arrivals.submit_small();
      arrivals.play_for(1s);
    }
    if (round < 3) gangs.push_back(arrivals.submit_gang());
    arrivals.play_for(5min);
    std::erase_if(gangs, [&](WorkloadId id) { return arrivals.has_started(id); });
    if (round >= 3 && gangs.empty()) return true;
  }
  return false;
}

class Starvation : public testing::TestWithParam<Limits> {};

TEST_P(Starvation, SparesEveryGangWhileRunTimesAreBounded) {
  for (int seed = 0; seed < 12; ++seed) {
    EXPECT_TRUE(gangs_get_through(seed, GetParam(), {.depth = 1 + seed % 3})) << "seed " << seed;
  }
}

INSTANTIATE_TEST_SUITE_P(Limits, Starvation,
                         testing::Values(Limits::Exact, Limits::TooLong, Limits::Guessed,
                                         Limits::None));

TEST(Reservations, AreWhatSparesThem) {
  EXPECT_FALSE(gangs_get_through(0, Limits::Exact, {.after = std::nullopt}));
}

}  // namespace
}  // namespace muster::test
