#pragma once

#include <span>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/ledger/node_set.h"
#include "model/node.h"
#include "model/workload.h"

namespace muster::engine {

struct Scene;

// The nodes of one group that could be given back.
struct Surplus {
  std::vector<std::string> nodes = {};
  int most = 0;
  // A node that is used this much stays: by its accelerators, or else by its CPU or memory.
  double least_use = 0;
  double least_gpu_use = 0;
};

struct Vacancy {
  size_t surplus = 0;
  std::string node = {};
  std::vector<PodId> pods = {};  // that have a place elsewhere
};

struct Evictee {
  PodId pod = PodId::None;
  bool has_budget = false;
};

// Whether all these pods may be evicted so that their node can go. An idle node has none.
using MayMove = absl::FunctionRef<bool(NodeId node, std::span<const Evictee> pods)>;

// Nodes that can all go at once: the idle ones, and then those whose pods fit on the nodes that
// stay, within their disruption budgets. Racks that would be left emptiest come first. The `needed`
// nodes neither go nor take pods, and no member of a gang is moved.
std::vector<Vacancy> plan_vacancies(const Scene& scene, const Topology& topology,
                                    std::span<const Surplus> surpluses, const NodeSet& needed,
                                    MayMove may_move);

}  // namespace muster::engine
