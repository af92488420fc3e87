// Compares placement with brute force on small random clusters.
#include <algorithm>
#include <functional>
#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "engine/oracle.h"
#include "engine/world.h"

namespace muster::test {
namespace {

using RequestKind = TopologyRequest::Kind;

class RandomChoices {
 public:
  explicit RandomChoices(int seed) : generator_(seed) {}

  int between(int least, int most) {
    return least + static_cast<int>(generator_() % (most - least + 1));
  }
  bool one_in(int odds) { return between(1, odds) == 1; }
  template <typename T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
  }

 private:
  std::mt19937 generator_;
};

InterPodTerm term_about(const std::string& app, InterPodTerm::Kind kind, const std::string& key) {
  return {.kind = kind, .topology_key = key, .pods = {.labels = {{"app", Operator::In, {app}}}}};
}

// Racks of different blocks share their names, which must not make them one domain.
Puzzle random_cluster(RandomChoices& random, size_t most_nodes) {
  Puzzle puzzle;
  for (int block = 0; block < 4; ++block) {
    for (int rack = random.between(1, 3); rack > 0; --rack) {
      for (int node = random.between(1, 3); node > 0 && puzzle.nodes.size() < most_nodes; --node) {
        puzzle.nodes.push_back(gpu_node(fmt::format("b{}-r{}-n{}", block, rack, node), 4));
        if (random.one_in(8)) puzzle.nodes.back().taints.push_back({"sick"});
        if (random.one_in(2)) continue;
        puzzle.assigned_pods.emplace_back(
            puzzle.nodes.size() - 1,
            profile_of(gpu_shape(random.between(1, 4)), {{"app", "other"}}));
      }
    }
  }
  return puzzle;
}

TopologyRequest random_topology_request(RandomChoices& random) {
  return random.among<TopologyRequest>({{},
                                        {RequestKind::Preferred, kRack},
                                        {RequestKind::Preferred, kBlock},
                                        {RequestKind::Required, kBlock},
                                        {RequestKind::Required, kRack},
                                        {RequestKind::Required, kHost}});
}

PodShape random_shape(RandomChoices& random) {
  PodShape shape = gpu_shape(random.among({1, 2, 2, 3, 4}));
  if (random.one_in(5)) shape.node_rules.tolerations.emplace_back();
  if (random.one_in(6)) shape.exclusive_resources.push_back({"TCP/80"});
  return shape;
}

void add_random_terms(RandomChoices& random, Puzzle& puzzle, PodShape& shape) {
  using enum InterPodTerm::Kind;
  for (const InterPodTerm::Kind kind : {Affinity, AntiAffinity, Spread}) {
    if (random.one_in(2)) continue;
    const std::string app = random.among({"gang", "gang", "other"});
    shape.inter_pod_terms.push_back(term_about(app, kind, random.among({kBlock, kRack, kHost})));
    shape.inter_pod_terms.back().max_skew = random.between(1, 2);
  }
  if (random.one_in(3)) {
    PodShape shy = gpu_shape(0);
    shy.inter_pod_terms.push_back(term_about("gang", AntiAffinity, random.among({kRack, kHost})));
    puzzle.assigned_pods.emplace_back(random.between(0, static_cast<int>(puzzle.nodes.size()) - 1),
                                      profile_of(shy));
  }
}

std::optional<Assignment> place(const Puzzle& puzzle, const std::string& scorer) {
  engine::Engine engine({.scorer = scorer});
  engine.set_topology(network());
  for (const Node& node : puzzle.nodes) engine.set_node(node);
  uint64_t pod = 1000;
  for (const auto& [node, profile] : puzzle.assigned_pods) {
    engine.set_assigned_pod(PodId{++pod}, {puzzle.nodes[node].name, profile});
  }
  engine.set_workload(WorkloadId{1}, {.name = "gang", .root = puzzle.gang});

  Assignment assignment;
  for (const auto& [member, node] : decide_and_bind(engine)) {
    assignment.push_back(std::ranges::find(puzzle.nodes, node, &Node::name) - puzzle.nodes.begin());
  }
  EXPECT_EQ(assignment.empty(), engine.explain(WorkloadId{1}).has_value());
  return assignment.empty() ? std::nullopt : std::optional(assignment);
}

void compare(int seeds, const std::function<Puzzle(RandomChoices&)>& make) {
  int placed = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    RandomChoices random(seed);
    const Puzzle puzzle = make(random);
    const std::optional<Footprint> least = least_footprint(puzzle);
    const std::optional<Assignment> found = place(puzzle, random.among({"pack", "spread"}));
    EXPECT_EQ(found.has_value(), least.has_value());
    if (!found || !least) continue;
    ++placed;
    EXPECT_TRUE(is_legal(puzzle, *found));
    EXPECT_EQ(footprint(puzzle, *found), *least);
  }
  // Otherwise the puzzles are too easy, or too hard, to say much.
  EXPECT_GT(placed, seeds / 5);
  EXPECT_LT(placed, seeds - seeds / 10);
}

TEST(BruteForce, EqualPodsTakeTheFewestBlocksAndThenTheFewestRacks) {
  compare(1500, [](RandomChoices& random) {
    Puzzle puzzle = random_cluster(random, 14);
    const ProfileRef profile = profile_of(random_shape(random));
    const int pods = random.between(1, 7);
    puzzle.gang = pod_set(1, pods, profile, random_topology_request(random));
    return puzzle;
  });
}

TEST(BruteForce, SlicesStayInTheirDomains) {
  compare(1000, [](RandomChoices& random) {
    Puzzle puzzle = random_cluster(random, 7);
    auto request = random.among<TopologyRequest>({{}, {RequestKind::Required, kBlock}});
    const int size = random.between(2, 3);
    request.slices = {{random.among({kRack, kHost}), size}};
    const ProfileRef profile = profile_of(gpu_shape(random.among({1, 2, 4})));
    puzzle.gang = pod_set(1, size * random.between(1, 6 / size), profile, request);
    return puzzle;
  });
}

TEST(BruteForce, AffinityAndSpreadHoldInBothDirectionsAndInsideTheGang) {
  compare(1500, [](RandomChoices& random) {
    Puzzle puzzle = random_cluster(random, 9);
    PodShape shape = random_shape(random);
    add_random_terms(random, puzzle, shape);
    const int pods = random.between(1, 4);
    puzzle.gang =
        pod_set(1, pods, profile_of(shape, {{"app", "gang"}}), random_topology_request(random));
    return puzzle;
  });
}

TEST(BruteForce, ALeaderIsPlacedWithItsWorkers) {
  compare(1500, [](RandomChoices& random) {
    Puzzle puzzle = random_cluster(random, 9);
    PodShape shape = random_shape(random);
    if (random.one_in(4)) add_random_terms(random, puzzle, shape);
    const Group leader = pod_set(1, 1, profile_of(random_shape(random), {{"app", "gang"}}));
    const int workers = random.between(1, 4);
    puzzle.gang = {.topology_request = random_topology_request(random),
                   .children = {leader, pod_set(2, workers, profile_of(shape, {{"app", "gang"}}))}};
    return puzzle;
  });
}

}  // namespace
}  // namespace muster::test
