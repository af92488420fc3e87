#pragma once

#include <functional>
#include <optional>

#include <absl/functional/function_ref.h>

#include "model/settings.h"
#include "sim/network.h"
#include "sim/report/report.h"
#include "sim/scenario.h"

namespace muster::sim {

using CycleRunner = std::function<void(absl::FunctionRef<void()>)>;

struct SimulationOptions {
  bool hides_network = false;  // the scheduler does not see the topology
  std::optional<NetworkModel> model = {};
  // Called after each instant, with the elapsed time and the number of workloads that have ended.
  std::function<void(Duration time, size_t ended)> on_progress = {};
  // Is given each scheduling cycle to run, so that a benchmark can time it.
  CycleRunner run_cycle = [](absl::FunctionRef<void()> cycle) { cycle(); };
};

// Plays the scenario on a virtual clock, until nothing more can change or `until` has passed.
Report simulate(Scenario scenario, Settings settings, std::optional<Duration> until = std::nullopt,
                const SimulationOptions& options = {});

}  // namespace muster::sim
