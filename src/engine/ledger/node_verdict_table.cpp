#include "engine/ledger/node_verdict_table.h"

#include <algorithm>

namespace muster::engine {

std::vector<NodeVerdictTable::Change> NodeVerdictTable::set(const std::string& name,
                                                            const NodeVerdicts& verdicts,
                                                            size_t nodes, DescribeNode describe) {
  Table& table = tables_[name];
  const Table former =
      std::exchange(table, {verdicts.reasons, verdicts.penalty_per_new_pod, {verdicts.others}});
  table.rows.resize(verdicts.nodes.empty() ? 0 : nodes, table.others);
  std::vector<Change> changes;
  for (NodeId node = 0; node < nodes; ++node) {
    const Row& before = former.of(node);
    if (!table.rows.empty()) {
      const auto [node_name, slots] = describe(node);
      Row& row = table.rows[node];
      if (const auto own = verdicts.nodes.find(node_name); own != verdicts.nodes.end())
        row.verdict = own->second;
      const bool is_same_reading =
          former.penalty_per_new_pod > 0 && before.verdict.reading == row.verdict.reading;
      row.slots = is_same_reading ? before.slots : static_cast<uint32_t>(slots);
    }
    const Row& after = table.of(node);
    const bool veto_changed = before.verdict.reason.has_value() != after.verdict.reason.has_value();
    if (veto_changed || before.verdict.penalty != after.verdict.penalty ||
        (table.penalty_per_new_pod > 0 && before.slots != after.slots))
      changes.push_back({node, veto_changed});
  }
  return changes;
}

void NodeVerdictTable::reset_node(NodeId node) {
  for (auto& [name, table] : tables_) {
    if (node < table.rows.size()) table.rows[node] = table.others;
  }
}

const std::string* NodeVerdictTable::veto_reason(const std::vector<std::string>& names,
                                                 NodeId node) const {
  for (const std::string& name : names) {
    const auto table = tables_.find(name);
    if (table == tables_.end()) continue;
    if (const auto& reason = table->second.of(node).verdict.reason)
      return &table->second.reasons[*reason];
  }
  return nullptr;
}

int32_t NodeVerdictTable::penalty(const std::vector<std::string>& names, NodeId node,
                                  size_t slots) const {
  int32_t sum = 0;
  for (const std::string& name : names) {
    const auto table = tables_.find(name);
    if (table == tables_.end()) continue;
    const Row& row = table->second.of(node);
    sum +=
        row.verdict.penalty + table->second.penalty_per_new_pod *
                                  static_cast<int32_t>(slots - std::min<size_t>(slots, row.slots));
  }
  return sum;
}

}  // namespace muster::engine
