// One namespace has far more equivalence classes pending than its sub-queue may try in its turn.
#include <gtest/gtest.h>

#include "engine/queue_world.h"

namespace muster::test {
namespace {

class ManyClasses : public testing::Test {
 protected:
  static constexpr int kSize = 20'000;

  ManyClasses() {
    engine_.set_node(gpu_node("b0-r0-n0"));
    engine_.set_node(gpu_node("b0-r0-n1"));
  }

  // By default each pod fits on a node, and no gang in the cluster.
  void gather(Amount gpus = 8) {
    for (int count = 0; count < kSize; ++count) submit("noisy", gpus, 3);
  }

  // Each has a shape of its own, and is younger than all before it.
  int submit(const std::string& ns, Amount gpus, int pods = 1) {
    const int id = last_ += 10;
    const auto shape = std::make_shared<PodShape>(gpu_shape(gpus));
    engine_.set_workload(
        static_cast<WorkloadId>(id),
        {.created = Time(Duration(id)),
         .root = pod_set(id, pods, std::make_shared<PodProfile>(PodProfile{shape, ns}))});
    return id;
  }

  void withdraw(int id) { engine_.remove_workload(static_cast<WorkloadId>(id)); }
  bool has_node(int id) const { return engine_.is_placed(static_cast<PodId>(id)); }
  // Returns whether it has more to do.
  bool take_turn(int64_t budget = 100'000) {
    return engine_.decide(now_, budget).next_deadline <= now_;
  }
  bool comes_to_rest() {
    int turns = 0;
    while (take_turn() && turns < kSize) ++turns;
    return turns < kSize;
  }
  void wait(Duration time) { now_ += time; }
  engine::Engine& engine() { return engine_; }

 private:
  engine::Engine engine_{{}};
  Time now_{std::chrono::hours(1)};
  int last_ = 0;
};

TEST_F(ManyClasses, DoNotKeepAnotherNamespaceWaiting) {
  gather();
  const int quiet = submit("quiet", 1);
  // Each refusal is a step at the least, so these turns are too few for all the classes.
  for (int turn = 0; turn < kSize / 2000; ++turn) take_turn(1000);
  EXPECT_TRUE(has_node(quiet));
}

TEST_F(ManyClasses, AreTriedToTheLastWhileRequeuesKeepComing) {
  gather();
  const int last = submit("noisy", 8);
  for (int turn = 0; turn < kSize && !has_node(last); ++turn) {
    const int quiet = submit("quiet", 1);
    take_turn();
    withdraw(quiet);
    take_turn();
    wait(Duration(1));
  }
  EXPECT_TRUE(has_node(last));
}

TEST_F(ManyClasses, SeeCapacityThatIsFreedWhileTheyAreThrottled) {
  const int first = submit("quiet", 8);
  submit("quiet", 8);
  gather();
  const int last = submit("noisy", 8);
  ASSERT_TRUE(comes_to_rest());
  EXPECT_FALSE(has_node(last));
  withdraw(first);
  ASSERT_TRUE(comes_to_rest());
  EXPECT_TRUE(has_node(last));
}

TEST_F(ManyClasses, OutlastAChangeOfTheQueues) {
  gather();
  const int last = submit("noisy", 8);
  take_turn();
  ASSERT_FALSE(has_node(last));
  engine().set_queues({{queue_with("team", 8)}, {kGpuFlavor}});
  ASSERT_TRUE(comes_to_rest());
  EXPECT_TRUE(has_node(last));
}

TEST_F(ManyClasses, HaveTheirTurnBackInTheNextSecond) {
  gather();
  ASSERT_TRUE(comes_to_rest());
  wait(std::chrono::seconds(2));
  const int older = submit("noisy", 8, 2);
  submit("quiet", 8, 2);
  take_turn();
  EXPECT_TRUE(has_node(older));
}

TEST_F(ManyClasses, GetAReservationWhenRefusedWhileThrottled) {
  submit("quiet", 8, 2);
  gather(9);
  const int last = submit("noisy", 8);
  ASSERT_TRUE(comes_to_rest());
  wait(std::chrono::seconds(1));
  ASSERT_TRUE(comes_to_rest());
  ASSERT_EQ(engine().reservations().size(), 1);
  EXPECT_EQ(engine().reservations()[0].id, static_cast<WorkloadId>(last));
}

TEST(InfeasibleClass, IsRetriedWhenANodeComesOrGrowsThatCouldHoldThePod) {
  engine::Engine engine({});
  engine.set_node(gpu_node("b0-r0-n0"));
  PodShape picky = gpu_shape(1);
  picky.node_rules.required = {{{.labels = {{kRack, Operator::In, {"r1"}}}}}};
  engine.set_workload(WorkloadId{1}, {.root = pod_set(1, 1, profile_of(gpu_shape(9)))});
  engine.set_workload(WorkloadId{2}, {.root = pod_set(2, 1, profile_of(picky))});
  EXPECT_TRUE(decide_and_bind(engine).empty());
  engine.set_node(gpu_node("b0-r1-n0"));
  EXPECT_EQ(decide_and_bind(engine), (std::map<int, std::string>{{2, "b0-r1-n0"}}));
  engine.set_node(gpu_node("b0-r0-n0", 16));
  EXPECT_EQ(decide_and_bind(engine), (std::map<int, std::string>{{1, "b0-r0-n0"}}));
}

}  // namespace
}  // namespace muster::test
