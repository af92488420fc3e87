#include "scheduler/status/placement.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "formats/text.h"

namespace muster::status {

std::string level_noun(std::string_view label) {
  if (label == kHostnameLabel) return "node";
  return std::string(label.substr(label.find('/') + 1));
}

std::span<const std::string> levels_above_nodes(const Topology& topology) {
  const std::span levels(topology.levels);
  return !levels.empty() && levels.back() == kHostnameLabel ? levels.first(levels.size() - 1)
                                                            : levels;
}

std::string rack_noun(std::span<const std::string> levels) {
  return levels.empty() ? "cluster" : level_noun(levels.back());
}

std::vector<std::string> topology_path(const Node& node, const Topology& topology) {
  std::vector<std::string> path;
  for (const std::string& level : levels_above_nodes(topology)) {
    const std::string* value = node.labels.find(level);
    path.push_back(value ? *value : "?");
  }
  return path;
}

std::vector<std::string> topology_path(const std::string& node, const engine::Ledger& ledger,
                                       const Topology& topology) {
  const engine::NodeId id = ledger.find_node(node);
  return id == engine::kNone ? topology_path(Node{}, topology)
                             : topology_path(ledger.node(id), topology);
}

std::string placement_summary(std::vector<std::string> nodes, const engine::Ledger& ledger,
                              const Topology& topology) {
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
  if (nodes.size() <= 1) return nodes.empty() ? "" : nodes[0];
  std::string text = formats::counted(std::ssize(nodes), "node");
  const std::span levels = levels_above_nodes(topology);
  if (levels.empty()) return text;

  std::set<std::vector<std::string>> racks;
  for (const std::string& name : nodes) racks.insert(topology_path(name, ledger, topology));
  const std::vector<std::string>& first = *racks.begin();
  const auto parting = std::ranges::mismatch(first, *racks.rbegin()).in1;
  const std::string shared = fmt::format("{}", fmt::join(first.begin(), parting, "/"));
  if (racks.size() == 1) return fmt::format("{} in {}", text, shared);
  text += " in " + formats::counted(std::ssize(racks), level_noun(levels.back()));
  return shared.empty() ? text : fmt::format("{} of {}", text, shared);
}

}  // namespace muster::status
