// What the views cost the scheduler's thread.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "cluster.h"
#include "service/views/views_api.h"
#include "support/manifests.h"

namespace muster::test {
namespace {

// 10,000 whole-node pods run on as many nodes, and 40,000 wait. The time is that of a fresh
// snapshot and one page of it; `longest ms` is the longest that scheduling stood still.
void gather_views(benchmark::State& state) {
  loop::Scheduler scheduler({.reports = false});
  for (const dialects::Object& object : cluster_of(10, lone_pods({.name = "pod", .pods = 50'000})))
    scheduler.set(object);
  scheduler.apply_changes({});
  std::mutex turns;
  double longest = 0;
  const auto consult = [&](const auto& question) {
    const std::scoped_lock lock(turns);
    scheduler.engine().decide({}, INT64_MAX);
    const auto began = std::chrono::steady_clock::now();
    question(scheduler, Time{});
    longest = std::max(
        longest, std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
  };
  scheduler.engine().decide({}, INT64_MAX);
  while (state.KeepRunning()) {
    views::ViewsApi views_api(consult, {});
    const std::string page = views_api.answer({"workloads", {{"limit", "100"}}},
                                              [](const std::string&) { return true; });
    if (!page.starts_with(R"({"total":50000,)")) state.SkipWithError("the list is not whole");
  }
  state.counters["longest ms"] = 1000 * longest;
}

BENCHMARK(gather_views)->Name("Views/Gather")->Unit(benchmark::kMillisecond)->Iterations(5);

}  // namespace
}  // namespace muster::test
