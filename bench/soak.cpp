// Half an hour of gangs and nodes on a real control plane, with no name, label or shape used twice.
#include <thread>

#include <benchmark/benchmark.h>

#include "harness/api.h"
#include "harness/gang_load.h"
#include "process_use.h"
#include "support/manifests.h"
#include "tools/sandbox/sandbox.h"

namespace muster::test {
namespace {

void soak(benchmark::State& state) {
  constexpr int kMinutesPerSample = 5;
  while (state.KeepRunning()) {
    sandbox::Sandbox sandbox({.cluster = GangLoad::kCluster, .muster_binary = MUSTER_BINARY});
    Api(sandbox.control_plane().server()).create(gpu_queue("team", GangLoad::kQuota));
    const pid_t muster = sandbox.start_scheduler({"--leader-elect=false"}).process().pid();
    GangLoad load(sandbox.control_plane().server(),
                  {.run_time = std::chrono::seconds(1), .renews_nodes = true});
    for (int minute = kMinutesPerSample; minute <= 30; minute += kMinutesPerSample) {
      const int before = load.finished();
      std::this_thread::sleep_for(std::chrono::minutes(kMinutesPerSample));
      if (load.finished() == before) throw std::runtime_error("no gang runs any more");
      sandbox.require_running();
      state.counters[fmt::format("MiB at {:02}", minute)] = resident_mebibytes(muster);
    }
    state.counters["gangs"] = load.finished();
    for (const std::string& breach : load.breaches()) state.SkipWithError(breach.c_str());
  }
}

BENCHMARK(soak)->Name("Live/Soak")->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace muster::test
