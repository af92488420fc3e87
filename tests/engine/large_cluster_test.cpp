// Searches that begin in a small part of a large cluster must still find what lies outside it.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "engine/queue_world.h"

namespace muster::test {
namespace {

// One queue of its own for each node, all full of borrowed work.
class LargeCluster : public testing::TestWithParam<bool>, public QueueWorld {
 protected:
  static constexpr int kRacks = 100;
  static constexpr int kNodesPerRack = 4;
  static constexpr int kNodes = kRacks * kNodesPerRack;
  static constexpr Amount kGpus = Amount{8} * kNodes;

  LargeCluster() : QueueWorld({.fair_sharing = GetParam()}) {
    QueueForest forest{.queues = {queue_with("all", kGpus), queue_with("owner", kGpus, "all")},
                       .flavors = {kGpuFlavor}};
    for (int node = 0; node < kNodes; ++node) {
      forest.queues.push_back(queue_with(name_of(node), 0, "all"));
      Node spec = gpu_node(name_of(node));
      spec.labels.set(kRack, std::to_string(node / kNodesPerRack));
      engine.set_node(std::move(spec));
    }
    engine.set_queues(std::move(forest));
  }

  static std::string name_of(int node) { return fmt::format("b0-r0-n{:03}", node); }

  static ProfileRef pinned_to(int node, int gpus = 8) {
    PodShape shape = gpu_shape(gpus);
    shape.node_rules.required = {{NodeTerm{{{kHost, Operator::In, {name_of(node)}}}}}};
    return profile_of(shape);
  }

  // The oldest work, which costs most to evict, is on the first nodes.
  void fill(absl::FunctionRef<bool(int)> is_evictable) {
    for (int node = 0; node < kNodes; ++node) {
      now += std::chrono::seconds(1);
      const WorkloadId id = running.emplace_back(submit(name_of(node), 1, pinned_to(node)));
      gangs.at(id).spec.evictable = is_evictable(node);
      engine.set_workload(id, gangs.at(id).spec);
      run_until_idle();
    }
  }

  std::vector<WorkloadId> running;  // by node
};

TEST_P(LargeCluster, AGangReclaimsTheOnlyRackThatCanBeFreed) {
  fill([](int node) { return node < kNodesPerRack || node % kNodesPerRack != 0; });
  submit("owner", kNodesPerRack, profile_of(gpu_shape(8)), 0,
         {TopologyRequest::Kind::Required, kRack});
  run_until_idle();
  std::ranges::sort(leaving);
  EXPECT_EQ(leaving, std::vector(running.begin(), running.begin() + kNodesPerRack));
}

TEST_P(LargeCluster, APinnedPodEvictsFromItsOwnNode) {
  fill([](int /*node*/) { return true; });
  submit("owner", 1, pinned_to(7));
  run_until_idle();
  EXPECT_EQ(leaving, std::vector{running[7]});
}

TEST_P(LargeCluster, CheapVictimsDoNotLeadToTheirCostlyNeighbours) {
  const auto start = [&](int node, int gpus) {
    const WorkloadId id = submit(name_of(0), 1, pinned_to(node, gpus));
    run_until_idle();
    return id;
  };
  for (int node = 1; node < kNodes; ++node) start(node, 7);
  now += std::chrono::hours(10);
  const WorkloadId young = start(0, 8);
  now += std::chrono::minutes(4);
  for (int node = 1; node < kNodes; ++node) start(node, 1);
  now += std::chrono::minutes(1);
  submit("owner", 1, profile_of(gpu_shape(8)));
  run_until_idle();
  EXPECT_EQ(leaving, std::vector{young});
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutFairSharing, LargeCluster, testing::Bool());

}  // namespace
}  // namespace muster::test
