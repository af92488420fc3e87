#pragma once

#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include "engine/ledger/slot.h"
#include "model/node_verdicts.h"

namespace muster::engine {

// Every named NodeVerdicts, indexed by node id so that placement can read them quickly.
class NodeVerdictTable {
 public:
  struct Change {
    NodeId node;
    bool veto_changed;  // the node was ruled out or in; otherwise only its penalty changed
  };

  // Returns a node's name and its number of slots.
  using DescribeNode = absl::FunctionRef<std::pair<const std::string&, size_t>(NodeId)>;

  // Replaces the verdicts of this name, and returns the nodes whose verdict changed.
  std::vector<Change> set(const std::string& name, const NodeVerdicts& verdicts, size_t nodes,
                          DescribeNode describe);
  void erase(const std::string& name) { tables_.erase(name); }
  // Gives a newly added node the default verdict, until `set` is called again.
  void reset_node(NodeId node);

  // Why one of the named verdicts rules the node out, or null if none does.
  const std::string* veto_reason(const std::vector<std::string>& names, NodeId node) const;
  int32_t penalty(const std::vector<std::string>& names, NodeId node, size_t slots) const;

 private:
  struct Row {
    NodeVerdicts::Verdict verdict = {};
    uint32_t slots = 0;  // the node's number of slots when the reading was taken
  };

  struct Table {
    std::vector<std::string> reasons = {};
    int32_t penalty_per_new_pod = 0;
    Row others = {};
    std::vector<Row> rows = {};  // by node; empty if every node has the default

    const Row& of(NodeId node) const { return node < rows.size() ? rows[node] : others; }
  };

  absl::flat_hash_map<std::string, Table> tables_;
};

}  // namespace muster::engine
