// The engine alone, on one thread. Each figure covers telling it of the work and its decision.
#include "engine/engine.h"

#include <random>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

namespace muster {
namespace {

constexpr Amount kGib = Amount{1} << 30;
constexpr int kNodesPerRack = 16;
constexpr int kNodesPerBlock = 512;

std::string node_name(int64_t index) { return fmt::format("n{:06}", index); }

ProfileRef profile_of(Amount gpus, Amount cpus_per_gpu) {
  const Resources requests = {{"cpu", 1000 * cpus_per_gpu * gpus},
                              {"memory", 64 * kGib * gpus},
                              {"nvidia.com/gpu", gpus},
                              {"pods", 1}};
  return std::make_shared<PodProfile>(PodProfile{std::make_shared<PodShape>(PodShape{requests})});
}

class Cluster {
 public:
  // Nodes are taken whole and at random, which leaves the network as ragged as it can be.
  Cluster(int64_t nodes, double taken) {
    engine.set_topology({"network", {"block", "rack", std::string(kHostnameLabel)}});
    const ProfileRef whole = profile_of(8, 1);
    std::mt19937 random(1);
    for (int64_t index = 0; index < nodes; ++index) {
      engine.set_node(
          {.name = node_name(index),
           .labels = {{"block", std::to_string(index / kNodesPerBlock)},
                      {"rack", std::to_string(index / kNodesPerRack)},
                      {std::string(kHostnameLabel), node_name(index)}},
           .allocatable = {
               {"cpu", 96'000}, {"memory", 1024 * kGib}, {"nvidia.com/gpu", 8}, {"pods", 110}}});
      if (std::bernoulli_distribution(taken)(random)) {
        engine.set_assigned_pod(PodId{++last_id_}, {node_name(index), whole});
      }
    }
    // The tree is laid out for the first decision after nodes come or go.
    withdraw(place(1, whole, {}));
  }

  WorkloadId submit(int pods, const ProfileRef& profile, const TopologyRequest& wish) {
    Workload workload{.created = Time(Duration(last_id_)), .root = {.topology_request = wish}};
    for (int rank = 0; rank < pods; ++rank) {
      workload.root.members.push_back({PodId{++last_id_}, rank, rank, profile});
    }
    engine.set_workload(WorkloadId{++last_id_}, std::move(workload));
    return WorkloadId{last_id_};
  }

  void decide(int64_t pods) {
    if (std::ssize(engine.decide({}, INT64_MAX).binds) != pods) {
      throw std::logic_error("the work does not fit, so its time would say nothing");
    }
  }

  WorkloadId place(int pods, const ProfileRef& profile, const TopologyRequest& wish) {
    const WorkloadId id = submit(pods, profile, wish);
    decide(pods);
    return id;
  }

  void withdraw(WorkloadId id) { engine.remove_workload(id); }

  engine::Engine engine{Settings{}};

 private:
  uint64_t last_id_ = 0;
};

// Workloads of 16 shapes, in random order, until 90% of the GPUs are taken.
void fill(benchmark::State& state) {
  const int64_t nodes = state.range(0);
  const auto size = static_cast<int>(state.range(1));
  std::vector<ProfileRef> shapes;
  for (const Amount gpus : {1, 2, 4, 8}) {
    for (const Amount cpus : {2, 4, 8, 12}) shapes.push_back(profile_of(gpus, cpus));
  }
  std::vector<ProfileRef> work;
  std::mt19937 random(1);
  for (Amount gpus = 0; gpus < nodes * 8 * 9 / 10;) {
    work.push_back(shapes[random() % shapes.size()]);
    gpus += size * work.back()->shape->requests.accelerators();
  }
  const int64_t pods = size * std::ssize(work);
  std::optional<Cluster> cluster;
  while (state.KeepRunning()) {
    state.PauseTiming();
    cluster.emplace(nodes, 0);
    state.ResumeTiming();
    for (const ProfileRef& profile : work) cluster->submit(size, profile, {});
    cluster->decide(pods);
  }
  state.counters["pods/s"] = {static_cast<double>(pods),
                              benchmark::Counter::kIsIterationInvariantRate};
}

// A shape that is new has to be counted on every node.
void large_gang(benchmark::State& state) {
  Cluster cluster(state.range(0), 0.7);
  const ProfileRef known = profile_of(8, 1);
  while (state.KeepRunning()) {
    const WorkloadId id = cluster.place(1024, state.range(1) == 1 ? profile_of(8, 1) : known,
                                        {TopologyRequest::Kind::Preferred, "block"});
    state.PauseTiming();
    cluster.withdraw(id);
    state.ResumeTiming();
  }
}

// In a steady state: as each gang comes, the one that came 20 before it goes.
void rack_gang(benchmark::State& state) {
  Cluster cluster(state.range(0), 0.7);
  const ProfileRef profile = profile_of(8, 1);
  std::vector<WorkloadId> running(20);
  for (size_t turn = 0; state.KeepRunning(); ++turn) {
    WorkloadId& oldest = running[turn % running.size()];
    cluster.withdraw(oldest);
    oldest = cluster.place(4, profile, {TopologyRequest::Kind::Required, "rack"});
  }
}

BENCHMARK(fill)
    ->Name("Engine/Fill")
    ->ArgNames({"nodes", "pods_each"})
    ->ArgsProduct({{5'000, 50'000}, {1, 8}})
    ->Unit(benchmark::kMillisecond);
BENCHMARK(large_gang)
    ->Name("Engine/GangOf1024")
    ->ArgNames({"nodes", "new_shape"})
    ->ArgsProduct({{10'000, 100'000}, {0, 1}})
    ->Unit(benchmark::kMillisecond);
BENCHMARK(rack_gang)
    ->Name("Engine/GangOf4/nodes")
    ->Arg(10'000)
    ->Arg(100'000)
    ->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace muster
