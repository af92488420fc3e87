// Admission, preemption and planning in the engine alone. Each figure is the time of its decisions.
#include <algorithm>
#include <random>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "engine/queue_world.h"

namespace muster::test {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

void add_nodes(QueueWorld& world, int count) {
  for (int index = 0; index < count; ++index) {
    Node node = gpu_node(fmt::format("b0-r0-n{:05}", index));
    node.labels.set(kBlock, std::to_string(index / 512));
    node.labels.set(kRack, std::to_string(index / 16));
    world.engine.set_node(std::move(node));
  }
}

engine::Decisions timed_decision(QueueWorld& world, Seconds& spent) {
  const Clock::time_point start = Clock::now();
  engine::Decisions decisions = world.engine.decide(world.now, INT64_MAX);
  spent += Clock::now() - start;
  return decisions;
}

// 1,000 queues in 10 cohorts share 5,000 full nodes. One workload ends, and its place is filled.
void admission(benchmark::State& state) {
  QueueWorld world({.fair_sharing = state.range(0) == 1});
  add_nodes(world, 5'000);
  QueueForest forest{.flavors = {kGpuFlavor}};
  for (int index = 0; index < 10; ++index)
    forest.queues.push_back(queue_with(fmt::format("c{}", index), 4'000));
  for (int index = 0; index < 1'000; ++index) {
    forest.queues.push_back(queue_with(std::to_string(index), 40, fmt::format("c{}", index % 10)));
  }
  for (Queue& queue : forest.queues) {
    if (state.range(1) == 0) queue.preemption = {};
  }
  world.engine.set_queues(forest);
  const std::array profiles = {profile_of(gpu_shape(2)), profile_of(gpu_shape(4)),
                               profile_of(gpu_shape(8))};
  std::mt19937 random(1);
  const auto submit = [&] {
    const std::string queue = std::to_string(random() % 1'000);
    const int pods = 1 << random() % 3;
    world.now += std::chrono::milliseconds(1);
    world.submit(queue, pods, profiles[random() % 3], static_cast<int>(random() % 3));
  };
  while (world.engine.waiting_workloads() < 100'000) {
    for (int count = 0; count < 10'000; ++count) submit();
    for (world.run_until_idle(); !world.leaving.empty(); world.run_until_idle())
      world.let_victims_go();
  }

  std::vector<double> times;
  std::vector<WorkloadId> running;
  for (const auto& [id, gang] : world.gangs) {
    if (world.runs(id)) running.push_back(id);
  }
  std::ranges::shuffle(running, random);
  for (auto next = running.begin(); state.KeepRunning(); ++next) {
    world.finish(*next);
    submit();
    Seconds spent{};
    world.execute(timed_decision(world, spent));
    state.SetIterationTime(times.emplace_back(spent.count()));
    for (world.run_until_idle(); !world.leaving.empty(); world.run_until_idle())
      world.let_victims_go();
  }
  std::ranges::sort(times);
  state.counters["p99 ms"] = 1000 * times[times.size() * 99 / 100];
}

// The cluster is full of lone pods with this many GPUs each.
void victims(benchmark::State& state) {
  const Amount gpus = state.range(0);
  QueueWorld world;
  add_nodes(world, 5'000);
  world.engine.set_queues({{queue_with("team", 40'000)}, {kGpuFlavor}});
  const ProfileRef small = profile_of(gpu_shape(gpus));
  std::mt19937 random(1);
  for (int count = 0; count < 40'000 / gpus; ++count)
    world.submit("team", 1, small, static_cast<int>(random() % 3));
  world.run_until_idle();
  while (state.KeepRunning()) {
    world.submit("team", 128, profile_of(gpu_shape(8)), 9,
                 {TopologyRequest::Kind::Required, kBlock});
    Seconds spent{};
    world.execute(timed_decision(world, spent));
    if (std::ssize(world.leaving) != 1024 / gpus)
      state.SkipWithError("the victims are not the fewest");
    state.SetIterationTime(spent.count());
    for (const WorkloadId id : std::exchange(world.leaving, {})) world.finish(id);
    world.run_until_idle();
  }
}

// The lender comes back for its half with jobs of this many GPUs each.
void reclaim(benchmark::State& state) {
  const Amount gpus = state.range(0);
  while (state.KeepRunning()) {
    QueueWorld world;
    add_nodes(world, 500);
    world.engine.set_queues({{queue_with("org", 4'000), queue_with("lender", 2'000, "org"),
                              queue_with("borrower", 2'000, "org")},
                             {kGpuFlavor}});
    const ProfileRef one = profile_of(gpu_shape(1));
    for (int count = 0; count < 4'000; ++count) world.submit("borrower", 1, one);
    world.run_until_idle();
    const ProfileRef profile = profile_of(gpu_shape(std::min<Amount>(gpus, 8)));
    for (int count = 0; count < 2'000 / gpus; ++count)
      world.submit("lender", static_cast<int>((gpus + 7) / 8), profile);
    Seconds spent{};
    world.execute(timed_decision(world, spent));
    if (world.leaving.size() != 2'000)
      state.SkipWithError("the victims are not half of the cluster");
    world.let_victims_go();
    while (world.execute(timed_decision(world, spent))) {
    }
    state.SetIterationTime(spent.count());
  }
}

// 10,000 workloads with limits wait on 5,000 full nodes. One ends early, which moves every plan.
void planning(benchmark::State& state) {
  QueueWorld world({.reservations = {.depth = static_cast<int>(state.range(0))}});
  add_nodes(world, 5'000);
  QueueForest forest{.flavors = {kGpuFlavor}};
  for (int index = 0; index < 10; ++index) {
    forest.queues.emplace_back(queue_with(std::to_string(index), 40'000)).preemption = {};
  }
  world.engine.set_queues(forest);
  const std::array profiles = {profile_of(gpu_shape(1)), profile_of(gpu_shape(4)),
                               profile_of(gpu_shape(8))};
  std::mt19937 random(1);
  while (world.engine.waiting_workloads() < 10'000) {
    for (int count = 0; count < 500; ++count) {
      const int pods = 1 << random() % 7;
      const TopologyRequest wish{TopologyRequest::Kind::Required, pods > 8 ? kBlock : kRack};
      const std::string queue = std::to_string(random() % 10);
      const ProfileRef& profile = profiles[pods > 1 ? 2 : random() % 3];
      world.submit(queue, pods, profile, 0, wish, {std::chrono::minutes(600 + random() % 2000)});
    }
    world.run_until_idle();
  }

  Seconds longest{};
  Seconds forecasts{};
  while (state.KeepRunning()) {
    world.now += std::chrono::minutes(11);
    world.finish(std::ranges::find_if(world.gangs, [&](const auto& gang) {
                   return world.runs(gang.first);
                 })->first);
    Seconds spent{};
    world.execute(timed_decision(world, spent));
    world.run_until_idle();
    const Clock::time_point start = Clock::now();
    for (const auto& [id, gang] : world.gangs) world.engine.estimate(id, world.now);
    forecasts = std::max<Seconds>(forecasts, Clock::now() - start);
    longest = std::max(longest, spent);
    state.SetIterationTime(spent.count());
  }
  state.counters["reservations"] = static_cast<double>(world.engine.reservations().size());
  state.counters["longest ms"] = 1000 * longest.count();
  state.counters["estimates ms"] = 1000 * forecasts.count();
}

void in_milliseconds(benchmark::internal::Benchmark* run) {
  run->UseManualTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK(admission)
    ->Name("Queues/Admission")
    ->ArgNames({"fair", "preempting"})
    ->Args({0, 0})
    ->Args({1, 0})
    ->Args({0, 1})
    ->Args({1, 1})
    ->Iterations(500)
    ->Apply(in_milliseconds);
BENCHMARK(planning)
    ->Name("Time/PlanningPass/depth")
    ->Arg(2)
    ->Arg(64)
    ->Iterations(30)
    ->Apply(in_milliseconds);
BENCHMARK(victims)
    ->Name("Queues/VictimsFor128Nodes/gpus")
    ->Arg(8)
    ->Arg(1)
    ->Iterations(10)
    ->Apply(in_milliseconds);
BENCHMARK(reclaim)
    ->Name("Queues/ReclaimHalf/gpus")
    ->Arg(1)
    ->Arg(8)
    ->Arg(2'000)
    ->Iterations(3)
    ->Apply(in_milliseconds);

}  // namespace
}  // namespace muster::test
