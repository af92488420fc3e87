#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/time.h"

// When the nodes of a simulated cluster fail, and when they recover.
namespace muster::sim {

struct FaultSource {
  std::filesystem::path trace = {};
  double rate = 0;  // faults in a thousand node-days
  Duration repair_time = std::chrono::hours(20);
  uint64_t seed = 1;
};

struct NodeFault {
  Duration at = {};
  std::string node;
  bool begins = true;
};

// Returns the faults of the trace, and random ones at the given rate up to `horizon`, sorted by
// time. A node's faults may overlap. Throws InputError with "file:line: cause".
std::vector<NodeFault> list_faults(const FaultSource& source, const std::vector<std::string>& nodes,
                                   Duration horizon, std::vector<std::string>& notices);

}  // namespace muster::sim
