#pragma once

#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include "engine/ledger/slot.h"
#include "model/node_verdicts.h"

namespace muster::engine {

// Each NodeVerdicts, by the ids of the nodes.
class NodeVerdictTable {
 public:
  struct Change {
    NodeId node;
    bool veto_changed;  // and not only of its penalty
  };

  // A node's name, and the number of its slots.
  using DescribeNode = absl::FunctionRef<std::pair<const std::string&, size_t>(NodeId)>;

  std::vector<Change> set(const std::string& name, const NodeVerdicts& verdicts, size_t nodes,
                          DescribeNode roll);
  void erase(const std::string& name) { tables_.erase(name); }
  // A node that has just come is one of the others, until the advice is given again.
  void reset_node(NodeId node);

  // Null if none of these rules the node out.
  const std::string* veto_reason(const std::vector<std::string>& names, NodeId node) const;
  int32_t penalty(const std::vector<std::string>& names, NodeId node, size_t slots) const;

 private:
  struct Row {
    NodeVerdicts::Verdict verdict = {};
    uint32_t slots = 0;  // at its reading
  };

  struct Table {
    std::vector<std::string> reasons = {};
    int32_t penalty_per_new_pod = 0;
    Row others = {};
    std::vector<Row> rows = {};  // empty if all are alike

    const Row& of(NodeId node) const { return node < rows.size() ? rows[node] : others; }
  };

  absl::flat_hash_map<std::string, Table> tables_;
};

}  // namespace muster::engine
