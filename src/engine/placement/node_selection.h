#pragma once

#include <cstdint>
#include <vector>

#include "engine/placement/domain_capacity.h"
#include "engine/placement/placement_cost.h"

namespace muster::engine {

// The number of pods that go on one node.
struct NodeShare {
  DomainId leaf = kNone;
  int32_t pods = 0;
};

struct NodeSelection {
  std::vector<NodeShare> shares = {};  // in order of topology path
  PlacementCost cost = {};
};

// Chooses nodes for `need` equal pods in a domain that has room for them, at the least
// PlacementCost.
//
// Going down level by level, the fewest domains that are enough follow from their sizes. Which of
// them to take is a knapsack problem, since that decides what the levels below can reach. So each
// level tries its smallest subsets, likely ones first, until one meets a lower bound or the steps
// run out. Small clusters are searched in full. `steps` grows by the work done.
NodeSelection select_nodes(const DomainCapacity& capacity, const UsedDomains& used_domains,
                           DomainId domain, int32_t need, int64_t& steps);

}  // namespace muster::engine
