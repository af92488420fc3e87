#pragma once

#include <span>

#include "model/quorum.h"
#include "scheduler/cache/gangs/increments.h"

namespace muster::cache {

// Which members of a tree should be its quorum: those that run before those that wait, and those
// that are in it already before their equals.
class MemberOrder {
 public:
  MemberOrder(const WorkloadEntry& entry, const GangTree& tree, const SplitContext& context)
      : entry_(entry), tree_(tree), context_(context) {}

  IncrementKey key_of(std::span<const Member* const> members) const;
  // Null for a vacancy.
  PodRecord* pod_of(const Member& member) const;
  // Whether it runs, or its bind is planned.
  bool has_node(const Member& member) const;
  // Whether it has a node, and nothing says that it will lose it or cannot work there.
  bool is_healthy(const Member& member) const;

 private:
  double cost_with_node(const Member& member) const;
  double cost_without_node(const Member& member) const;

  const WorkloadEntry& entry_;
  const GangTree& tree_;
  const SplitContext& context_;
};

}  // namespace muster::cache
