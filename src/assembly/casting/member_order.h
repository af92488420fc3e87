#pragma once

#include <span>

#include "assembly/casting/increments.h"
#include "model/quorum.h"

namespace muster::assembly {

// Which members of a tree should be its quorum: those that run before those that wait, and those
// that are in it already before their equals.
class MemberOrder {
 public:
  MemberOrder(const Assembly& assembly, const GangTree& tree, const Stage& stage)
      : assembly_(assembly), tree_(tree), stage_(stage) {}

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

  const Assembly& assembly_;
  const GangTree& tree_;
  const Stage& stage_;
};

}  // namespace muster::assembly
