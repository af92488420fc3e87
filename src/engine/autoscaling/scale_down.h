#pragma once

#include <span>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/ledger/node_set.h"
#include "model/node.h"
#include "model/workload.h"

namespace muster::engine {

struct SchedulingContext;

// The nodes of one node group that may be considered for removal.
struct ScaleDownCandidates {
  std::vector<std::string> nodes = {};
  int max_removed = 0;
  // A node with at least this utilization stays. A GPU node is measured by its accelerators, and
  // any other by its CPU or memory.
  double min_utilization = 0;
  double min_gpu_utilization = 0;
};

// A node that can be removed. `group` is an index into the list of ScaleDownCandidates.
struct RemovableNode {
  size_t group = 0;
  std::string node = {};
  std::vector<PodId> pods = {};  // the pods to evict, all of which fit elsewhere
};

// A pod on a node that is to be drained. `has_budget` says that a PodDisruptionBudget covers it.
struct PodToMove {
  PodId pod = PodId::None;
  bool has_budget = false;
};

// Whether all these pods may be evicted so that their node can be removed. For an idle node the
// list is empty.
using MayMove = absl::FunctionRef<bool(NodeId node, std::span<const PodToMove> pods)>;

// Finds nodes that can all be removed together: first the idle ones, and then those whose pods fit
// on the remaining nodes within their disruption budgets. Racks that would be left emptiest come
// first. The `needed` nodes are neither removed nor given pods, and no member of a gang is moved.
std::vector<RemovableNode> plan_scale_down(const SchedulingContext& context,
                                           const Topology& topology,
                                           std::span<const ScaleDownCandidates> groups,
                                           const NodeSet& needed, MayMove may_move);

}  // namespace muster::engine
