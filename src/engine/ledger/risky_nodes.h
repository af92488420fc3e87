#pragma once

#include <algorithm>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include "engine/ledger/slot.h"
#include "model/node.h"

namespace muster::engine {

// The nodes that accept work, but are more likely than others to interrupt it: those that await
// maintenance, and those that were repaired recently.
class RiskyNodes {
 public:
  // In a year of one cluster's faults, 31% came within this time of the node's last repair.
  static constexpr Duration kProbation = std::chrono::days(7);

  void set(NodeId id, const Node& node) {
    erase(id);
    if (node.awaits_maintenance) awaiting_maintenance_.insert(id);
    if (node.repaired == Time{}) return;
    repaired_.emplace(id, node.repaired + kProbation);
    next_expiry_ = std::min(next_expiry_, node.repaired + kProbation);
  }

  void erase(NodeId id) {
    awaiting_maintenance_.erase(id);
    repaired_.erase(id);
  }

  void expire(Time now) {
    if (now < next_expiry_) return;
    absl::erase_if(repaired_, [&](const auto& entry) { return entry.second <= now; });
    next_expiry_ = kNever;
    for (const auto& [id, expiry] : repaired_) next_expiry_ = std::min(next_expiry_, expiry);
  }

  const absl::btree_set<NodeId>& awaiting_maintenance() const { return awaiting_maintenance_; }
  // The recently repaired nodes, each with the end of its probation.
  const absl::btree_map<NodeId, Time>& repaired() const { return repaired_; }

 private:
  absl::btree_set<NodeId> awaiting_maintenance_;
  absl::btree_map<NodeId, Time> repaired_;
  Time next_expiry_ = kNever;
};

}  // namespace muster::engine
