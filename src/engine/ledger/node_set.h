#pragma once

#include <utility>
#include <vector>

#include "engine/ledger/slot.h"

namespace muster::engine {

// A set of nodes that iterates in order of first insertion.
class NodeSet {
 public:
  void insert(NodeId node) {
    if (node >= contains_.size()) contains_.resize(node + 1);
    if (contains_[node]) return;
    contains_[node] = true;
    nodes_.push_back(node);
  }

  void clear() {
    for (const NodeId node : nodes_) contains_[node] = false;
    nodes_.clear();
  }

  size_t size() const { return nodes_.size(); }
  bool empty() const { return nodes_.empty(); }
  bool contains(NodeId node) const { return node < contains_.size() && contains_[node]; }
  auto begin() const { return nodes_.begin(); }
  auto end() const { return nodes_.end(); }

 private:
  std::vector<bool> contains_;
  std::vector<NodeId> nodes_;
};

}  // namespace muster::engine
