#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/value.h"
#include "model/copy_on_write.h"
#include "model/time.h"

// The annotations that tell a simulated world what happens, and when.
namespace muster::dialects {

inline constexpr std::string_view kRunsFor = "muster.dev/runs-for";
inline constexpr std::string_view kExitCodeOnStop = "muster.dev/exit-code-on-stop";
inline constexpr std::string_view kCannotStart = "muster.dev/cannot-start";

// What a pod's containers do under a stand-in kubelet.
struct SimulatedBehavior {
  int exit_code_on_stop = 143;
  std::string cannot_start = {};  // the reason for which they wait
  bool operator==(const SimulatedBehavior&) const = default;
};

// Of a pod, a template or a Job. Throws InputError.
CopyOnWrite<SimulatedBehavior> decode_simulated_behavior(const formats::Value& object);

struct SimulationAnnotations {
  Duration submit_at = {};
  std::optional<Duration> delete_at = {};
  std::optional<Duration> runs_for = {};
  std::vector<std::string> clusters = {};  // the workers that it is in; none for the manager
};

// For a Job, the run time may also stand on its template. Throws InputError.
SimulationAnnotations decode_simulation_annotations(const formats::Value& object);

}  // namespace muster::dialects
