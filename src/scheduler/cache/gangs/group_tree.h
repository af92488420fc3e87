#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scheduler/cache/gangs/gang_split.h"

// What each API of groups says about its pods, as one kind of tree.
namespace muster::cache {

struct GroupNode {
  std::string prefix = {};  // begins the names of its pod sets
  std::string name = {};    // of the increment that it is, if it is optional
  TopologyRequest wish = {};
  Quorum quorum = {};   // with the pods that have succeeded
  bool is_leaf = true;  // its pods are its own, and not its children's
  bool is_evicted_whole = false;
  std::string children_noun = {};  // what its optional children are called
  PodRecords pods = {};            // all below it
  std::vector<GroupNode> children = {};
};

struct GroupTree {
  GroupNode root = {};
  PodRecords unmatched = {};  // that the group's object has no place for
  std::optional<Blocker> error = {};
};

// Takes the pods that the assembly's group has, or had.
GroupTree group_tree_of(const WorkloadEntry& entry, const PodRecords& pods,
                        const SplitContext& context);

// The section of the leaf that such a pod is in; nothing if there is none.
std::optional<std::string> leaf_prefix_of(const WorkloadEntry& entry, const dialects::Pod& pod);

}  // namespace muster::cache
