#include "engine/topology/topology_forest.h"

#include <algorithm>

namespace muster::engine {

std::map<std::string, TopologyTree> TopologyForest::flat() {
  std::map<std::string, TopologyTree> trees;
  trees.emplace("", Topology{});
  return trees;
}

bool TopologyForest::set(Topology topology) {
  const std::string name = topology.name;
  if (const auto known = trees_.find(name);
      known != trees_.end() && known->second.topology() == topology) {
    return false;
  }
  trees_.erase("");
  trees_.erase(name);
  trees_.emplace(name, std::move(topology));
  ++layout_;
  return true;
}

bool TopologyForest::remove(const std::string& name) {
  if (trees_.erase(name) == 0) return false;
  if (trees_.empty()) trees_ = flat();
  ++layout_;
  return true;
}

void TopologyForest::update(Ledger& ledger) {
  const auto update_tree = [&](TopologyTree& tree) {
    const uint64_t before = tree.layout();
    tree.update(ledger, ledger.touched());
    layout_ += tree.layout() - before;
  };
  for (auto& [name, tree] : trees_) update_tree(tree);
  for (auto& [levels, tree] : implied_) update_tree(tree);
  ledger.touched().clear();
}

const TopologyTree& TopologyForest::imply(std::span<const std::string* const> labels,
                                          const Ledger& ledger) {
  std::vector<std::string> levels;
  for (const std::string* label : labels) {
    const bool is_new = *label != kHostnameLabel && std::ranges::count(levels, *label) == 0;
    if (is_new && levels.size() + 1 < kMaxTopologyLevels) levels.push_back(*label);
  }
  levels.emplace_back(kHostnameLabel);
  TopologyTree& tree = implied_.try_emplace(levels, Topology{"", levels}).first->second;
  tree.update(ledger, {});
  return tree;
}

std::vector<Topology> TopologyForest::topologies() const {
  std::vector<Topology> all;
  all.reserve(trees_.size());
  for (const auto& [name, tree] : trees_) all.push_back(tree.topology());
  return all;
}

void TopologyForest::prune() {
  constexpr size_t kMaxImpliedTrees = 16;
  if (implied_.size() <= kMaxImpliedTrees) return;
  implied_.clear();
  ++layout_;
}

absl::InlinedVector<const TopologyTree*, 2> TopologyForest::all_with_levels(
    std::span<const std::string* const> labels, const std::string& name) const {
  absl::InlinedVector<const TopologyTree*, 2> found;
  for (const auto& entry : trees_) {
    const TopologyTree& tree = entry.second;
    const auto known = [&](const std::string* label) {
      return tree.find_level(*label).has_value();
    };
    if ((name.empty() || name == entry.first) && std::ranges::all_of(labels, known)) {
      found.insert(std::ranges::upper_bound(found, tree.labelled_nodes(), std::greater(),
                                            &TopologyTree::labelled_nodes),
                   &tree);
    }
  }
  return found;
}

const TopologyTree* TopologyForest::with_levels(std::span<const std::string* const> labels,
                                                const std::string& name) const {
  const auto found = all_with_levels(labels, name);
  return found.empty() ? nullptr : found[0];
}

}  // namespace muster::engine
