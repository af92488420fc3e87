// `muster simulate` from start to exit, on two months of made-up training jobs.
#include <cmath>
#include <random>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "harness/command.h"
#include "support/manifests.h"

namespace muster::test {
namespace {

constexpr int kTraceJobs = 15'802;

// Most jobs are small and short, and a few of the others keep the cluster busy.
std::string made_up_history() {
  std::string text = topology();
  for (int index = 0; index < 11; ++index)
    text += rack(fmt::format("b{}-r{}", index % 3, index), 7);
  std::mt19937 random(1);
  std::discrete_distribution<int> doublings({50, 8, 12, 18, 6, 4, 2});
  std::lognormal_distribution<double> seconds(std::log(3000), 2);
  for (int index = 0; index < kTraceJobs; ++index) {
    const int gpus = 1 << doublings(random);
    const std::string annotations = fmt::format(
        "muster.dev/runs-for: {:.0f}s, kueue.x-k8s.io/podset-preferred-topology: example.com/rack",
        seconds(random));
    text += indexed_job({.name = fmt::format("j{}", index),
                         .pods = (gpus + 7) / 8,
                         .gpus = std::min(gpus, 8),
                         .annotations = annotations,
                         .submitted = std::chrono::seconds(330 * index)});
  }
  return text;
}

void replay(benchmark::State& state) {
  const sandbox::TemporaryFolder folder;
  const auto file = folder.write("history.yaml", made_up_history());
  while (state.KeepRunning()) {
    const Result result = run_muster({"simulate", "-f", file, "-o", "json"});
    if (result.output.find(fmt::format(R"("finished":{},"failed")", kTraceJobs)) ==
        std::string::npos) {
      state.SkipWithError("not every job finished");
    }
  }
}

BENCHMARK(replay)
    ->Name("Simulate/15802Jobs")
    ->UseRealTime()
    ->Iterations(5)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace muster::test
