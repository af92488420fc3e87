#pragma once

#include <span>

#include "model/quorum.h"
#include "scheduler/cache/gangs/increments.h"

namespace muster::cache {

// Ranks the members of a gang's tree as candidates for the quorum. Running members come before
// waiting ones, and among equals the present quorum comes first.
class MemberOrder {
 public:
  MemberOrder(const WorkloadEntry& entry, const GangTree& tree, const SplitContext& context)
      : entry_(entry), tree_(tree), context_(context) {}

  // The sort key of members that join together. A lower key is chosen first.
  IncrementKey key_of(std::span<const Member* const> members) const;
  // The member's live pod. Null for a placeholder.
  PodRecord* pod_of(const Member& member) const;
  // Whether the member's pod runs or has a planned bind, and is not being evicted as an increment.
  bool has_node(const Member& member) const;
  // Whether the member has a node, and neither the node nor the pod shows a sign of failure.
  bool is_healthy(const Member& member) const;

 private:
  double cost_with_node(const Member& member) const;
  double cost_without_node(const Member& member) const;

  const WorkloadEntry& entry_;
  const GangTree& tree_;
  const SplitContext& context_;
};

}  // namespace muster::cache
