#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/engine.h"
#include "model/labels.h"
#include "scheduler/cache/cache_view.h"
#include "scheduler/status/node_summary.h"

namespace muster::status {

// A node as it is now.
struct NodeRow : NodeSummary {
  struct Pod {
    std::string ns;
    std::string workload;
    int rank = 0;
  };

  std::vector<std::string> path = {};  // its domain at each level above the nodes
  Labels labels = {};
  std::string_view health = "Ready";  // or Sick, NotReady, Cordoned or Tainted
  std::string note = {};              // why it is not Ready
  bool is_reserved = false;
  std::vector<Pod> pods = {};  // only Muster's
};

NodeRow node_row(engine::NodeId id, const engine::Engine& engine, const cache::CacheView& cache);

}  // namespace muster::status
