#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dialects/catalog.h"
#include "dialects/muster/gpu_cluster.h"
#include "model/time.h"
#include "sim/faults.h"

namespace muster::sim {

// Each completion is simulated, so a Job with more would keep the simulator busy for ever.
inline constexpr int kMaxCompletions = 1'000'000;

// What manifests say is to happen.
struct Scenario {
  struct TimedChange {
    Duration at = {};
    dialects::Object object;
    std::optional<Duration> runs_for = {};
    bool deletes = false;
  };

  std::vector<TimedChange> changes = {};  // in the order of the files
  // Just after the latest creation time in the input, so that what has none is the youngest.
  Time start = {};
  std::vector<std::string> notices = {};  // about input that was skipped or is of no use
  std::map<std::string, std::vector<TimedChange>> workers =
      {};  // by name; `changes` are then the manager's
  std::optional<std::vector<NodeFault>> inactive_reasons = {};
};

// How the input is read, and what the files do not list.
struct ScenarioOptions {
  std::optional<dialects::GpuCluster> cluster = {};
  double limit_factor = 1;
  std::vector<std::pair<std::string, std::filesystem::path>> workers = {};  // and their manifests
  FaultSource faults = {};
  Duration horizon = {};  // up to which faults are drawn
};

// Takes manifests, in files, folders and "-", and traces. Throws InputError with "file:line:
// cause".
Scenario read_scenario(const std::vector<std::filesystem::path>& paths, const Settings& settings,
                       const ScenarioOptions& options = {});

}  // namespace muster::sim
