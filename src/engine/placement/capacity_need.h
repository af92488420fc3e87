#pragma once

#include <cstdint>
#include <string>

#include "model/workload.h"

namespace muster::engine {

// Room for some equal pods in one domain. A workload that lacks it cannot be placed, and whether
// there is such room is much cheaper to ask than for a placement.
struct CapacityNeed {
  ShapeRef shape;
  int32_t pods = 0;
  std::string topology = {};
  int level = -1;  // of that Topology; -1 is the whole cluster
  auto operator<=>(const CapacityNeed&) const = default;
};

}  // namespace muster::engine
