#pragma once

#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include "engine/ledger/slot.h"
#include "model/advice.h"

namespace muster::engine {

// Each Advice, by the ids of the nodes.
class AdviceBook {
 public:
  struct Change {
    NodeId node;
    bool is_of_bar;  // and not only of its penalty
  };

  // A node's name, and the number of its slots.
  using Roll = absl::FunctionRef<std::pair<const std::string&, size_t>(NodeId)>;

  std::vector<Change> set(const std::string& name, const Advice& advice, size_t nodes, Roll roll);
  void erase(const std::string& name) { tables_.erase(name); }
  // A node that has just come is one of the others, until the advice is given again.
  void welcome(NodeId node);

  // Null if none of these rules the node out.
  const std::string* bar(const std::vector<std::string>& names, NodeId node) const;
  int32_t penalty(const std::vector<std::string>& names, NodeId node, size_t slots) const;

 private:
  struct Row {
    Advice::Standing standing = {};
    uint32_t slots = 0;  // at its reading
  };

  struct Table {
    std::vector<std::string> reasons = {};
    int32_t crowding = 0;
    Row others = {};
    std::vector<Row> rows = {};  // empty if all are alike

    const Row& of(NodeId node) const { return node < rows.size() ? rows[node] : others; }
  };

  absl::flat_hash_map<std::string, Table> tables_;
};

}  // namespace muster::engine
