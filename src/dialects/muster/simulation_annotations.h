#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/value.h"
#include "model/copy_on_write.h"
#include "model/time.h"

// The annotations that tell the simulator what happens to an object, and when.
namespace muster::dialects {

inline constexpr std::string_view kRunsFor = "muster.dev/runs-for";
inline constexpr std::string_view kExitCodeOnStop = "muster.dev/exit-code-on-stop";
inline constexpr std::string_view kCannotStart = "muster.dev/cannot-start";

// What a pod's containers do under a simulated kubelet.
struct SimulatedBehavior {
  int exit_code_on_stop = 143;
  std::string cannot_start = {};  // the reason that the containers wait with
  bool operator==(const SimulatedBehavior&) const = default;
};

// Takes a pod, a template or a Job. Throws InputError.
CopyOnWrite<SimulatedBehavior> decode_simulated_behavior(const formats::Value& object);

struct SimulationAnnotations {
  Duration submit_at = {};
  std::optional<Duration> delete_at = {};
  std::optional<Duration> runs_for = {};
  std::vector<std::string> clusters = {};  // the workers that have it; empty for the manager
};

// A Job's run time may also be on its pod template. Throws InputError.
SimulationAnnotations decode_simulation_annotations(const formats::Value& object);

}  // namespace muster::dialects
