#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include <absl/container/inlined_vector.h>

#include "engine/topology/topology_tree.h"

namespace muster::engine {

// A tree for each Topology, and a flat one while there is no Topology.
class TopologyForest {
 public:
  // Both return whether anything changed.
  bool set(Topology topology);
  bool remove(const std::string& name);

  // Brings every tree up to date with the ledger.
  void update(Ledger& ledger);
  // Changes whenever a tree, or a domain's id, may have ceased to be valid.
  uint64_t layout() const { return layout_; }

  // The trees that have all these levels, those that cover most nodes first. A name allows only
  // one.
  absl::InlinedVector<const TopologyTree*, 2> all_with_levels(
      std::span<const std::string* const> labels, const std::string& name) const;
  // The first of those, or null.
  const TopologyTree* with_levels(std::span<const std::string* const> labels,
                                  const std::string& name = {}) const;

  std::vector<Topology> topologies() const;

  // A tree of these labels, widest first, for work that needs no Topology to name them. It lasts
  // until `prune` finds that there are many.
  const TopologyTree& imply(std::span<const std::string* const> labels, const Ledger& ledger);
  void prune();

 private:
  std::map<std::string, TopologyTree> trees_ = flat();
  std::map<std::vector<std::string>, TopologyTree> implied_;
  uint64_t layout_ = 0;

  static std::map<std::string, TopologyTree> flat();
};

}  // namespace muster::engine
