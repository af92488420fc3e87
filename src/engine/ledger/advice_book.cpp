#include "engine/ledger/advice_book.h"

#include <algorithm>

namespace muster::engine {

std::vector<AdviceBook::Change> AdviceBook::set(const std::string& name, const Advice& advice,
                                                size_t nodes, Roll roll) {
  Table& table = tables_[name];
  const Table former = std::exchange(table, {advice.reasons, advice.crowding, {advice.others}});
  table.rows.resize(advice.nodes.empty() ? 0 : nodes, table.others);
  std::vector<Change> changes;
  for (NodeId node = 0; node < nodes; ++node) {
    const Row& before = former.of(node);
    if (!table.rows.empty()) {
      const auto [node_name, slots] = roll(node);
      Row& row = table.rows[node];
      if (const auto own = advice.nodes.find(node_name); own != advice.nodes.end())
        row.standing = own->second;
      const bool is_same_reading =
          former.crowding > 0 && before.standing.reading == row.standing.reading;
      row.slots = is_same_reading ? before.slots : static_cast<uint32_t>(slots);
    }
    const Row& after = table.of(node);
    const bool is_of_bar = before.standing.reason.has_value() != after.standing.reason.has_value();
    if (is_of_bar || before.standing.penalty != after.standing.penalty ||
        (table.crowding > 0 && before.slots != after.slots))
      changes.push_back({node, is_of_bar});
  }
  return changes;
}

void AdviceBook::welcome(NodeId node) {
  for (auto& [name, table] : tables_) {
    if (node < table.rows.size()) table.rows[node] = table.others;
  }
}

const std::string* AdviceBook::bar(const std::vector<std::string>& names, NodeId node) const {
  for (const std::string& name : names) {
    const auto table = tables_.find(name);
    if (table == tables_.end()) continue;
    if (const auto& reason = table->second.of(node).standing.reason)
      return &table->second.reasons[*reason];
  }
  return nullptr;
}

int32_t AdviceBook::penalty(const std::vector<std::string>& names, NodeId node,
                            size_t slots) const {
  int32_t sum = 0;
  for (const std::string& name : names) {
    const auto table = tables_.find(name);
    if (table == tables_.end()) continue;
    const Row& row = table->second.of(node);
    sum +=
        row.standing.penalty +
        table->second.crowding * static_cast<int32_t>(slots - std::min<size_t>(slots, row.slots));
  }
  return sum;
}

}  // namespace muster::engine
