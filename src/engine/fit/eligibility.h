#pragma once

#include <cstdint>
#include <vector>

#include "engine/ledger/ledger.h"

namespace muster::engine {

// Caches which nodes one NodeRules allows, and their penalties. Shapes that differ only in their
// requests share an instance, and a refresh tests only the nodes that were edited.
class Eligibility {
 public:
  explicit Eligibility(NodeRules rules) : rules_(std::move(rules)) {}

  void refresh(const Ledger& ledger);

  bool allows(NodeId node) const { return allowed_[node]; }
  int32_t penalty(NodeId node) const { return node < penalties_.size() ? penalties_[node] : 0; }

 private:
  NodeRules rules_;
  uint64_t revision_ = 0;
  std::vector<bool> allowed_;
  std::vector<int32_t> penalties_;  // by node; empty while all are zero
};

}  // namespace muster::engine
