// The autoscaler's decisions, with the cache and the engine, on one thread.

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "cluster.h"
#include "scheduler/loop/scheduler.h"
#include "support/manifests.h"

namespace muster::test {
namespace {

using NodeGroups = std::vector<dialects::NodeGroupObject>;

NodeGroups groups_in(const std::string& manifests) {
  NodeGroups groups;
  for (const dialects::Object& object : decode(manifests))
    groups.push_back(std::get<dialects::NodeGroupObject>(object));
  return groups;
}

// From decoded pods to the requests for nodes. The argument is each pod's GPUs.
void scale_up(benchmark::State& state) {
  const auto gpus = static_cast<int>(state.range(0));
  std::string manifests;
  for (int index = 0; index < 50; ++index)
    manifests += node_group(
        {fmt::format("g{}", index), 100, fmt::format("muster.dev/price: '{}'", 50 - index)});
  const NodeGroups groups = groups_in(manifests);
  const Objects cluster = cluster_of(0);
  const Objects pods = decode(lone_pods({.name = "executor", .pods = 2000, .gpus = gpus}));
  while (state.KeepRunning()) {
    loop::Scheduler scheduler({.settings = {.autoscaling = {.is_on = true}}, .reports = false});
    for (const dialects::Object& object : cluster) scheduler.set(object);
    scheduler.autoscaler().set_groups(0, groups);
    const auto began = std::chrono::steady_clock::now();
    for (const dialects::Object& object : pods) scheduler.set(object);
    int bought = 0;
    do {
      scheduler.apply_changes({});
      scheduler.decide({});
      while (const std::optional<loop::PendingWrite> pending = scheduler.next_write({}))
        bought += std::get<dialects::ResizeNodeGroup>(pending->write.action).change.to;
    } while (bought == 0 && scheduler.next_change() <= Time{});
    state.SetIterationTime(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
    if (bought != 250 * gpus) state.SkipWithError("it bought the wrong number of nodes");
  }
}

// Every fifth node can go. The argument is the number of pods on it, of one GPU each; the others
// have six.
void scale_down(benchmark::State& state) {
  loop::Scheduler scheduler({.reports = false});
  engine::ScaleDownCandidates scale_down_candidates{
      .max_removed = 5000, .min_utilization = 0.5, .min_gpu_utilization = 0.5};
  for (const dialects::Object& object : cluster_of(5)) {
    scheduler.set(object);
    if (!std::holds_alternative<dialects::NodeObject>(object)) continue;
    const std::string& name =
        scale_down_candidates.nodes.emplace_back(dialects::metadata_of(object).name);
    const int pods =
        scale_down_candidates.nodes.size() % 5 == 0 ? static_cast<int>(state.range(0)) : 6;
    for (const dialects::Object& pod :
         decode(lone_pods({.name = name,
                           .pods = pods,
                           .gpus = 1,
                           .spec = "schedulerName: muster, nodeName: " + name})))
      scheduler.set(pod);
  }
  scheduler.apply_changes({});
  scheduler.engine().decide({}, INT64_MAX);
  while (state.KeepRunning()) {
    const auto vacancies = scheduler.engine().removable_nodes({&scale_down_candidates, 1},
                                                              [](auto, auto) { return true; });
    state.counters["nodes"] = static_cast<double>(vacancies.size());
  }
}

BENCHMARK(scale_up)
    ->Name("Scaling/2000PodsOver50Groups/gpus")
    ->Arg(1)
    ->Arg(8)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK(scale_down)
    ->Name("Scaling/1000Of5000NodesGo/pods")
    ->Arg(0)
    ->Arg(3)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace muster::test
