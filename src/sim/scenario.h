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

// The input of a simulation: which objects are created, changed and deleted, and when.
struct Scenario {
  // Applies a manifest, or deletes its object.
  struct TimedChange {
    Duration at = {};  // after `start`
    dialects::Object object;
    std::optional<Duration> runs_for = {};  // the true run time of the object's pods
    bool deletes = false;
  };

  std::vector<TimedChange> changes = {};  // in the order of the files
  // Just after the latest creation time in the input, so that an object without one is the
  // youngest.
  Time start = {};
  std::vector<std::string> notices = {};  // about input that was skipped or has no effect
  // The changes of each worker cluster, by name. If there are any, `changes` are the manager's.
  std::map<std::string, std::vector<TimedChange>> workers = {};
  std::optional<std::vector<NodeFault>> faults = {};
};

// How the input is read, and what is added to the files' objects.
struct ScenarioOptions {
  std::optional<dialects::GpuCluster> cluster = {};
  double limit_factor = 1;  // a traced job's time limit, as a multiple of its run time
  // The name of each worker cluster, and the path of its manifests.
  std::vector<std::pair<std::string, std::filesystem::path>> workers = {};
  FaultSource faults = {};
  Duration horizon = {};  // up to which random faults are drawn
};

// Reads manifests (from files, folders and "-") and traces. Throws InputError with "file:line:
// cause".
Scenario read_scenario(const std::vector<std::filesystem::path>& paths, const Settings& settings,
                       const ScenarioOptions& options = {});

}  // namespace muster::sim
