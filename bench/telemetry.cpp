// The work of the scheduler's own thread: replies are fetched and decoded on another.

#include <random>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "scheduler/loop/scheduler.h"

namespace muster::measured {
namespace {

constexpr int kMeasuredNodes = 5000;
constexpr int kMetrics = 20;

// One rule ranks, and the others filter or deschedule. About one node in a hundred violates one.
class MeasuredCluster {
 public:
  MeasuredCluster() {
    for (int index = 0; index < kMeasuredNodes; ++index) {
      const std::string name = fmt::format("node-{:05}", index);
      scheduler.set(dialects::NodeObject{
          {.name = name}, {.name = name, .allocatable = {{"nvidia.com/gpu", 8}, {"pods", 110}}}});
    }
    dialects::TelemetryPolicy policy{{"default", "health"}};
    for (int index = 0; index < kMetrics; ++index) {
      dialects::PolicyStrategy& strategy =
          index % 2 == 0 ? policy.spec.dont_schedule : policy.spec.deschedule;
      (index == 0 ? policy.spec.schedule_on_metric : strategy)
          .rules.push_back(
              {fmt::format("m{}", index), dialects::MetricRule::Test::GreaterThan, 15'000});
    }
    scheduler.set(policy);
    apply(read());
  }

  std::vector<dialects::MetricReadings> read() {
    std::vector<dialects::MetricReadings> all(kMetrics);
    for (int metric = 0; metric < kMetrics; ++metric) {
      all[metric].metric = fmt::format("m{}", metric);
      for (int node = 0; node < kMeasuredNodes; ++node) {
        dialects::MetricSamples& samples = all[metric].nodes[fmt::format("node-{:05}", node)];
        for (int card = 0; card < 8; ++card)
          samples.push_back({static_cast<double>(random_() % 15'002), card});
      }
    }
    return all;
  }

  void apply(std::vector<dialects::MetricReadings> all) {
    scheduler.apply_changes({});
    for (dialects::MetricReadings& readings : all)
      scheduler.telemetry().set(std::move(readings), {});
    turn();
  }

  size_t turn() {
    scheduler.apply_changes({});
    return scheduler.engine().decide({}, INT64_MAX).binds.size();
  }

  loop::Scheduler scheduler{{.reports = false}};

 private:
  std::mt19937 random_{1};
};

void apply_metrics(benchmark::State& state) {
  MeasuredCluster cluster;
  while (state.KeepRunning()) {
    state.PauseTiming();
    std::vector<dialects::MetricReadings> all = cluster.read();
    state.ResumeTiming();
    cluster.apply(std::move(all));
  }
}

// The argument says whether they name the policy.
void place_pods(benchmark::State& state) {
  MeasuredCluster cluster;
  std::vector<dialects::Object> pods;
  const dialects::PodTemplate spec{
      .labels = {{state.range(0) == 1 ? "telemetry-policy" : "app", "health"}},
      .shape = std::make_shared<PodShape>(PodShape{{{"nvidia.com/gpu", 1}, {"pods", 1}}}),
      .common = CopyOnWrite(dialects::PodCommon{.scheduler = "muster"})};
  pods.reserve(10'000);
  for (int index = 0; index < 10'000; ++index)
    pods.emplace_back(dialects::Pod{{"default", std::to_string(index), "uid"}, spec});
  while (state.KeepRunning()) {
    for (const dialects::Object& pod : pods) cluster.scheduler.set(pod);
    if (cluster.turn() != pods.size()) state.SkipWithError("not all of them have a node");
    state.PauseTiming();
    for (const dialects::Object& pod : pods) cluster.scheduler.remove(pod);
    cluster.turn();
    state.ResumeTiming();
  }
}

BENCHMARK(apply_metrics)
    ->Name("Telemetry/Apply20Metrics")
    ->Iterations(30)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(place_pods)
    ->Name("Telemetry/Place10000Pods/with_policy")
    ->DenseRange(0, 1)
    ->Iterations(30)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace muster::measured
