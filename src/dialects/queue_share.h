#pragma once

#include <vector>

#include "model/queue.h"
#include "model/resources.h"

namespace muster::dialects {

// A queue of a tree in which a parent's amounts contain its children's, as in Volcano and YuniKorn.
struct QueueShare {
  Queue queue;
  Amounts guaranteed = {};  // never lent
  Amounts deserved = {};    // lent while it is idle
  Amounts max = {};
  bool is_leaf = false;
};

// Converts one tree to the engine's quotas, and adds it to the forest. The root must come first,
// and every parent before its children.
void add_share_tree(std::vector<QueueShare> shares, QueueForest& forest);

}  // namespace muster::dialects
