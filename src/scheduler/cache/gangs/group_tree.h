#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scheduler/cache/gangs/gang_split.h"

// One tree form for every API that groups pods: PodGroup, CompositePodGroup, Volcano's sub-groups
// and Grove's PodGang.
namespace muster::cache {

struct GroupNode {
  std::string prefix = {};  // of the names of the node's pod sets
  std::string name = {};    // of the increment that an optional node becomes
  TopologyRequest topology = {};
  Quorum quorum = {};   // counting the pods that have succeeded
  bool is_leaf = true;  // a leaf holds pods directly
  bool is_evicted_whole = false;
  std::string children_noun = {};  // what messages call the node's optional children
  PodRecords pods = {};            // all pods at or below the node
  std::vector<GroupNode> children = {};
};

struct GroupTree {
  GroupNode root = {};
  PodRecords unmatched = {};  // pods that belong to no node
  std::optional<Blocker> error = {};
};

// Arranges the present and past pods of an entry whose owner is `top`.
GroupTree group_tree_of(const WorkloadEntry& entry, const dialects::PodGroup& top,
                        const PodRecords& pods, const SplitContext& context);

// The prefix of the leaf that the pod belongs in. Nothing if no leaf takes it.
std::optional<std::string> leaf_prefix_of(const dialects::PodGroup& top, const dialects::Pod& pod);

}  // namespace muster::cache
