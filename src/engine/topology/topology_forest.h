#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include <absl/container/inlined_vector.h>

#include "engine/topology/topology_tree.h"

namespace muster::engine {

// One tree for each Topology, or a single flat tree while there is no Topology.
class TopologyForest {
 public:
  // Both return whether anything changed.
  bool set(Topology topology);
  bool remove(const std::string& name);

  // Brings every tree up to date with the ledger.
  void update(Ledger& ledger);
  // Changes whenever a pointer to a tree, or a DomainId, may have become invalid.
  uint64_t layout() const { return layout_; }

  // The trees that have all these levels, those that cover the most nodes first. If `name` is not
  // empty, only that Topology is considered.
  absl::InlinedVector<const TopologyTree*, 2> all_with_levels(
      std::span<const std::string* const> labels, const std::string& name) const;
  // The first result of `all_with_levels`, or null.
  const TopologyTree* with_levels(std::span<const std::string* const> labels,
                                  const std::string& name = {}) const;

  std::vector<Topology> topologies() const;

  // Returns a tree of these labels, widest first, for a workload whose levels need no Topology. The
  // tree is valid until `prune` drops it.
  const TopologyTree& imply(std::span<const std::string* const> labels, const Ledger& ledger);
  // Drops all implied trees if there are many.
  void prune();

 private:
  std::map<std::string, TopologyTree> trees_ = flat();
  std::map<std::vector<std::string>, TopologyTree> implied_;
  uint64_t layout_ = 0;

  static std::map<std::string, TopologyTree> flat();
};

}  // namespace muster::engine
