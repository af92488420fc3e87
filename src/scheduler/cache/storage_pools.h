#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "model/node_rules.h"

namespace muster::cache {

// Storage that only some nodes have, such as free local volumes, in named pools. Each node is told
// the largest size that it has of each pool. So a claim needs one requirement for a pool however
// many nodes have it, and that requirement stays the same while other claims use the pool up.
class StoragePools {
 public:
  // One volume, or the room to make one, on the nodes that have a label.
  struct Offer {
    std::string pool;
    Labels::Entry node_label;
    Amount size = 0;
  };

  struct Changes {
    std::set<Labels::Entry> node_labels = {};  // the nodes that have one must be told again
    bool has_other_largest = false;            // of any pool
  };

  // The label, if the selector asks for one value of one label and for nothing else.
  static std::optional<Labels::Entry> only_label_of(const NodeSelector& selector);

  // A sign of 1 adds the offer, and -1 removes it.
  void count(const Offer& offer, int sign);
  Changes take_changes();

  bool contains(const std::string& pool) const { return sizes_.contains(pool); }
  // The value for `Node::storage`.
  Labels offered_to(const Labels& node_labels) const;
  // Selects the nodes that have at least this size in the pool. Returns nothing if none has.
  std::optional<NodeTerm> nodes_with(const std::string& pool, Amount size) const;

 private:
  std::optional<Amount> largest(const std::string& pool) const;

  std::map<Labels::Entry, std::multiset<std::pair<std::string, Amount>>> by_node_label_;
  std::map<std::string, std::multiset<Amount>> sizes_;  // by pool
  std::set<Labels::Entry> changed_labels_;
  std::map<std::string, std::optional<Amount>> largest_before_changes_;
};

}  // namespace muster::cache
