#pragma once

#include <cstdint>
#include <vector>

#include "engine/ledger/ledger.h"

namespace muster::engine {

// The nodes that one set of rules allows, and their penalties. Shapes that differ only in their
// requests share one, and only edited nodes are tested again.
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
  std::vector<int32_t> penalties_;  // stays empty while there are none
};

}  // namespace muster::engine
