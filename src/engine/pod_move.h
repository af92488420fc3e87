#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "model/pod.h"

namespace muster::engine {

// A proposal to take running members of one workload off their nodes and place them again.
struct PodMove {
  std::span<const PodId> pods = {};  // empty for the whole workload
  std::span<const std::string> avoided_nodes = {};
  bool may_evict = false;  // other workloads, to make way

  bool includes(PodId pod) const { return pods.empty() || std::ranges::count(pods, pod) > 0; }
};

}  // namespace muster::engine
