// Compares the placement of exclusive groups with a count of the racks that could take one.
#include <algorithm>
#include <random>
#include <set>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "engine/world.h"

namespace muster::test {
namespace {

PodShape exclusive_shape(Amount gpus) {
  PodShape shape = gpu_shape(gpus);
  shape.inter_pod_terms = {{.kind = InterPodTerm::Kind::ExclusiveTopology,
                            .topology_key = kRack,
                            .pods = {.labels = {{"job", Operator::Exists}}},
                            .group_labels = {"job"}}};
  return shape;
}

// Pod 1 has the rank 0, and so on.
Workload exclusive_jobs(int pod_sets, int jobs_in_each, int size, Amount gpus) {
  const auto shape = std::make_shared<PodShape>(exclusive_shape(gpus));
  Workload workload{.name = "tiles"};
  for (int set = 0, rank = 0; set < pod_sets; ++set) {
    Group pods{.name = std::to_string(set), .topology_request = {.slices = {{kRack, size, true}}}};
    for (int position = 0; position < jobs_in_each * size; ++position, ++rank) {
      const PodProfile pod{shape, "default", {{"job", std::to_string(rank / size)}}};
      pods.members.push_back(
          {static_cast<PodId>(rank + 1), rank, position, std::make_shared<PodProfile>(pod)});
    }
    workload.root.children.push_back(std::move(pods));
  }
  if (pod_sets == 1) workload.root = Group(workload.root.children[0]);
  return workload;
}

class RandomRacks {
 public:
  explicit RandomRacks(int seed) : random_(seed) {
    engine.set_topology(network());
    // Racks of two blocks may share a name, and are then one domain to a term.
    const bool shares_names = between(0, 1) == 1;
    for (int rack = between(1, 8); rack-- > 0;)
      add_rack(fmt::format("b{}-r{}", rack % 2, shares_names ? rack / 2 : rack));
  }

  int between(int least, int most) {
    return least + static_cast<int>(random_() % (most - least + 1));
  }

  // The values of the label under which a rack has the room and no rival.
  std::set<std::string> open_to(int pods, Amount gpus) const {
    std::set<std::string> open;
    for (const auto& [rack, nodes] : free_gpus_) {
      Amount room = 0;
      for (const Amount free : nodes) room += free / gpus;
      if (room >= pods && !taken_.contains(rack.substr(3))) open.insert(rack.substr(3));
    }
    return open;
  }

  engine::Engine engine{{}};

 private:
  void add_rack(const std::string& rack) {
    for (int node = between(1, 3); node > 0; --node) {
      const std::string name = fmt::format("{}-n{}", rack, node);
      engine.set_node(gpu_node(name));
      const int used = between(0, 1) * between(1, 8);
      free_gpus_[rack].push_back(8 - used);
      if (used == 0) continue;
      const bool is_rival = between(0, 3) == 0;
      if (is_rival) taken_.insert(rack.substr(3));
      const bool has_term = is_rival && between(0, 1) == 1;
      engine.set_assigned_pod(static_cast<PodId>(++last_pod_),
                              {name, profile_of(has_term ? exclusive_shape(used) : gpu_shape(used),
                                                {{is_rival ? "job" : "app", name}})});
    }
  }

  std::mt19937 random_;
  std::map<std::string, std::vector<Amount>> free_gpus_;  // by rack
  std::set<std::string> taken_;
  int last_pod_ = 1000;
};

TEST(ExclusiveTopology, StartsExactlyWhenEachGroupCanHaveARackToItself) {
  int started = 0;
  for (int seed = 0; seed < 2000; ++seed) {
    SCOPED_TRACE(seed);
    RandomRacks racks(seed);
    const int pod_sets = racks.between(1, 2);
    const int jobs = racks.between(1, 3);
    const int size = racks.between(1, 4);
    const Amount gpus = Amount{1} << racks.between(0, 3);
    racks.engine.set_workload(WorkloadId{1}, exclusive_jobs(pod_sets, jobs, size, gpus));
    const std::map<int, std::string> nodes = decide_and_bind(racks.engine);

    std::set<std::string> open = racks.open_to(size, gpus);
    ASSERT_EQ(std::ssize(nodes),
              std::ssize(open) >= int64_t{pod_sets} * jobs ? pod_sets * jobs * size : 0);
    started += nodes.empty() ? 0 : 1;
    for (const auto& [pod, node] : nodes) {
      const int first = pod - (pod - 1) % size;
      EXPECT_EQ(node.substr(0, 5), nodes.at(first).substr(0, 5));
      EXPECT_TRUE(pod != first || open.erase(node.substr(3, 2)) == 1) << node;
    }
  }
  EXPECT_GT(started, 500);
}

TEST(ExclusiveTopology, PassesOverARackWithATaintedNodeThoughLeadersDifferFromFollowers) {
  constexpr int kSize = 24;
  engine::Engine engine({});
  engine.set_topology(network());
  for (int index = 0; index < 2 * kSize; ++index) {
    Node node = gpu_node(fmt::format("b0-r{}-n{}", index / kSize, index));
    if (index == 0) node.taints.push_back({"sick"});
    engine.set_node(std::move(node));
  }
  for (int index = 0; index < kSize; ++index)
    engine.set_node(gpu_node(fmt::format("b0-r2-n{}", index)));
  Workload workload = exclusive_jobs(1, 2, kSize, 8);
  PodShape leader = exclusive_shape(8);
  leader.node_rules.tolerations.push_back({.key = "other"});
  for (const int rank : {0, kSize}) {
    ProfileRef& profile = workload.root.members[rank].profile;
    profile = profile_of(leader, profile->labels);
  }
  engine.set_workload(WorkloadId{1}, std::move(workload));
  std::map<std::string, int> pods_by_rack;
  for (const auto& [pod, node] : decide_and_bind(engine)) ++pods_by_rack[node.substr(3, 2)];
  EXPECT_EQ(pods_by_rack, (std::map<std::string, int>{{"r1", kSize}, {"r2", kSize}}));
}

TEST(ExclusiveTopology, HasNoLimitOnTheNumberOfGroups) {
  constexpr int kJobs = 600;
  engine::Engine engine({});
  engine.set_topology(network());
  for (int index = 0; index < 4 * kJobs; ++index) {
    Node node = gpu_node(fmt::format("b0-r0-n{}", index));
    node.labels.set(kRack, std::to_string(index / 4));
    engine.set_node(std::move(node));
  }
  engine.set_workload(WorkloadId{1}, exclusive_jobs(3, kJobs / 3, 2, 8));
  std::map<int, std::set<int>> jobs_by_rack;
  for (const auto& [pod, node] : decide_and_bind(engine))
    jobs_by_rack[std::stoi(node.substr(7)) / 4].insert((pod - 1) / 2);
  EXPECT_EQ(jobs_by_rack.size(), kJobs);
  for (const auto& [rack, jobs] : jobs_by_rack) EXPECT_EQ(jobs.size(), 1) << rack;
}

}  // namespace
}  // namespace muster::test
