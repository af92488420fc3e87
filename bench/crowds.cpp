// What one tenant's 100,000 waiting workloads cost another, from a decoded pod to its bind.
#include <algorithm>
#include <numeric>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "cluster.h"
#include "scheduler/loop/scheduler.h"
#include "support/manifests.h"

namespace muster::test {
namespace {

enum class Backlog { None, TooLarge, DifferentAndTooLarge, Picky, OverQuota, Gangs };

std::string crowd_member(Backlog backlog, int number) {
  const std::string spec = fmt::format(
      R"({{"schedulerName":"muster","nodeSelector":{{{}}},"containers":[{{"name":"main",)"
      R"("resources":{{"limits":{{"nvidia.com/gpu":{},"memory":"{}Ki"}}}}}}]}})",
      backlog == Backlog::Picky ? fmt::format(R"("pool":"p{}")", number) : "",
      backlog < Backlog::Picky ? 9 : 8, backlog == Backlog::TooLarge ? 1 : 1 + number);
  if (backlog <= Backlog::Picky)
    return fmt::format(R"({{"kind":"Pod","metadata":{{"name":"n{}"}},"spec":{}}})", number, spec);
  // Each pod of a gang fits on any node that is freed, but no node holds both.
  return fmt::format(
      R"({{"apiVersion":"batch/v1","kind":"Job","metadata":{{"name":"n{}","labels":)"
      R"({{"kueue.x-k8s.io/queue-name":"{}"}}}},"spec":{{"suspend":true,"parallelism":2,)"
      R"("completions":2,"template":{{"metadata":{{"annotations":{{{}}}}},"spec":{}}}}}}})",
      number, backlog == Backlog::Gangs ? "large" : "small",
      backlog == Backlog::Gangs
          ? R"("kueue.x-k8s.io/podset-required-topology":"kubernetes.io/hostname")"
          : "",
      spec);
}

double microseconds_of(absl::FunctionRef<void()> work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - began)
      .count();
}

// A pod comes and another goes each millisecond. In between, the scheduler takes one more turn.
void beside_a_crowd(benchmark::State& state, Backlog backlog) {
  loop::Scheduler scheduler({.reports = false});
  Time now = Time(std::chrono::hours(1));
  const auto turn = [&] {
    scheduler.apply_changes(now);
    scheduler.decide(now);
  };
  for (const auto& object : cluster_of(5, gpu_queue("small", 8) + gpu_queue("large", 40'000)))
    scheduler.set(object);
  for (int number = 0; backlog != Backlog::None && number < 100'000; ++number)
    scheduler.set(decode(crowd_member(backlog, number))[0]);
  for (turn(); scheduler.next_decision() <= now || scheduler.next_write(now);) turn();

  const auto model = std::get<dialects::Pod>(decode(lone_pods({.name = "quiet", .gpus = 1}))[0]);
  const auto pod_of = [&](size_t number) {
    dialects::Pod pod = model;
    pod.metadata = {"quiet", std::to_string(number), "uid", "1", now};
    return pod;
  };
  std::vector<double> waits;
  std::vector<double> between;
  while (state.KeepRunning()) {
    now += Duration(1);
    dialects::Pod pod = pod_of(waits.size());
    if (waits.size() >= 1000) scheduler.remove(pod_of(waits.size() - 1000));
    std::optional<loop::PendingWrite> pending;
    waits.push_back(microseconds_of([&] {
      scheduler.set(std::move(pod));
      turn();
      pending = scheduler.next_write(now);
    }));
    if (!pending || !std::holds_alternative<dialects::Bind>(pending->write.action))
      state.SkipWithError("the pod was not bound in its first turn");
    state.SetIterationTime(waits.back() / 1e6);
    between.push_back(microseconds_of(turn));
  }
  for (std::vector<double>* times : {&waits, &between}) std::ranges::sort(*times);
  state.counters["median us"] = waits[waits.size() / 2];
  state.counters["p99 us"] = waits[waits.size() * 99 / 100];
  state.counters["between, median us"] = between[between.size() / 2];
  state.counters["between, p99 us"] = between[between.size() * 99 / 100];
  state.counters["longest ms"] = std::max(waits.back(), between.back()) / 1000;
}

void for_twenty_seconds(benchmark::internal::Benchmark* run) {
  run->UseManualTime()->Iterations(20'000)->Unit(benchmark::kMicrosecond);
}

BENCHMARK_CAPTURE(beside_a_crowd, , Backlog::None)->Name("Crowd/none")->Apply(for_twenty_seconds);
BENCHMARK_CAPTURE(beside_a_crowd, , Backlog::TooLarge)
    ->Name("Crowd/too large")
    ->Apply(for_twenty_seconds);
BENCHMARK_CAPTURE(beside_a_crowd, , Backlog::DifferentAndTooLarge)
    ->Name("Crowd/different, too large")
    ->Apply(for_twenty_seconds);
BENCHMARK_CAPTURE(beside_a_crowd, , Backlog::Picky)
    ->Name("Crowd/different selectors")
    ->Apply(for_twenty_seconds);
BENCHMARK_CAPTURE(beside_a_crowd, , Backlog::OverQuota)
    ->Name("Crowd/different, over quota")
    ->Apply(for_twenty_seconds);
BENCHMARK_CAPTURE(beside_a_crowd, , Backlog::Gangs)
    ->Name("Crowd/different gangs")
    ->Apply(for_twenty_seconds);

}  // namespace
}  // namespace muster::test
