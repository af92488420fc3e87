#pragma once

#include <cstdint>
#include <vector>

#include "engine/placement/cost.h"
#include "engine/placement/room.h"

namespace muster::engine {

struct Share {
  DomainId leaf = kNone;
  int32_t pods = 0;
};

struct Selection {
  std::vector<Share> shares = {};  // in order of path
  Cost cost = {};
};

// Chooses nodes for `need` equal pods in a domain that has room for them, at the least Cost.
//
// Going down level by level, the fewest domains that are enough follow from their sizes. Which of
// them to take is a knapsack problem, since that decides what the levels below can reach. So each
// level tries its smallest subsets, likely ones first, until one meets a lower bound or the steps
// run out. Small clusters are searched in full. `steps` grows by the work done.
Selection select_nodes(const Room& room, const Footing& footing, DomainId domain, int32_t need,
                       int64_t& steps);

}  // namespace muster::engine
