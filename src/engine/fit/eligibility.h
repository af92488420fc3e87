#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/ledger/ledger.h"

namespace muster::engine {

// The only nodes that the rules could allow, in order of id, if the rules list them by name or
// hostname. A DaemonSet's pod does that, and so does a pod whose local volume is bound.
std::optional<std::vector<NodeId>> named_nodes(const Ledger& ledger, const NodeRules& rules);

// Caches which nodes one NodeRules allows, and their penalties. Shapes that differ only in their
// requests share an instance, and a refresh tests only the nodes that were edited.
class Eligibility {
 public:
  explicit Eligibility(NodeRules rules) : rules_(std::move(rules)) {}

  void refresh(const Ledger& ledger);

  bool allows(NodeId node) const { return allowed_[node]; }
  int32_t penalty(NodeId node) const { return node < penalties_.size() ? penalties_[node] : 0; }
  // See `named_nodes`.
  const std::optional<std::vector<NodeId>>& named() const { return named_; }

 private:
  void test(const Ledger& ledger, NodeId id);

  NodeRules rules_;
  uint64_t revision_ = 0;
  std::optional<std::vector<NodeId>> named_;
  std::vector<bool> allowed_;
  std::vector<int32_t> penalties_;  // by node; empty while all are zero
};

}  // namespace muster::engine
