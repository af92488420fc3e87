#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "engine/ledger/ledger.h"
#include "model/node.h"

namespace muster::engine {

using DomainId = uint32_t;
using DomainRange = std::ranges::iota_view<DomainId, DomainId>;

// The nodes arranged by one Topology. Domains are numbered tier by tier and in order of path, so
// what lies below a domain in any tier is one range:
//
//   tier 0                0              the cluster
//   tier 1           1         2         blocks
//   tier 2         3   4       5         racks
//   tier 3        6 7  8 9   10 11       nodes
//
// The tiers that users know are the levels; the last level is always the nodes. Under a domain with
// very many children lies a tier of unnamed bundles, which keeps every walk from the root short.
// Nodes that lack a level's label share a branch of their own.
class TopologyTree {
 public:
  static constexpr DomainId kRoot = 0;

  explicit TopologyTree(Topology topology);

  // Records the nodes that changed. Domain ids stay valid until `layout()` changes.
  void update(const Ledger& ledger, const NodeSet& touched);
  uint64_t layout() const { return layout_; }
  // Goes up whenever a node below the domain changes, so a cache need only revisit newer domains.
  uint64_t stamp(DomainId domain) const { return stamps_[domain]; }

  const Topology& topology() const { return topology_; }
  size_t size() const { return parents_.size(); }

  int level_count() const { return static_cast<int>(level_tiers_.size()); }
  int node_level() const { return level_count() - 1; }
  std::optional<int> find_level(const std::string& label) const;
  // The root is at level -1, and a bundle at the level of the domain above it.
  int level_of(DomainId domain) const { return tier_levels_[tier_of(domain)]; }
  bool is_bundle(DomainId domain) const {
    const int tier = tier_of(domain);
    return tier_at(tier_levels_[tier]) != tier;
  }
  DomainId first_leaf() const { return first_leaf_; }
  bool is_node(DomainId domain) const { return domain >= first_leaf_; }

  DomainId parent(DomainId domain) const { return parents_[domain]; }
  DomainRange children(DomainId domain) const {
    return {first_children_[domain], first_children_[domain + 1]};
  }
  DomainRange below(DomainId domain, int level) const;
  DomainId above(DomainId domain, int level) const;
  bool contains(DomainId outer, DomainId inner) const;

  NodeId node_at(DomainId leaf) const { return nodes_[leaf - first_leaf_]; }
  // kNone for a node that does not exist.
  DomainId leaf_of(NodeId node) const { return node < leaves_.size() ? leaves_[node] : kNone; }
  bool labelled(DomainId leaf) const { return leaf < first_unlabelled_; }
  size_t labelled_nodes() const { return first_unlabelled_ - first_leaf_; }
  bool all_labelled() const { return first_unlabelled_ == size(); }

  // The domain's label values, such as "b2/r7", or the name of a node.
  std::string path(const Ledger& ledger, DomainId domain) const;

 private:
  // Whether the node lacks a label; then its label values, widest first, and its name.
  using Path = std::pair<bool, std::vector<std::string>>;
  struct Place {
    NodeId node = kNone;
    size_t shared = 0;  // how many labels it has in common with the node before it
  };
  using Order = std::map<Path, Place>;

  Path path_of(const Node& node) const;
  bool reorder(const Ledger& ledger, NodeId node);
  void compare_with_previous(Order::iterator entry);
  std::vector<std::vector<uint32_t>> count_children() const;
  void lay_out();
  int tier_of(DomainId domain) const {
    int tier = 0;
    while (tier + 1 < std::ssize(tier_starts_) && tier_starts_[tier + 1] <= domain) ++tier;
    return tier;
  }
  int tier_at(int level) const { return level < 0 ? 0 : level_tiers_[level]; }

  Topology topology_;
  size_t labels_above_nodes_;
  Order order_;
  std::vector<std::optional<Order::iterator>> entries_;  // by node
  uint64_t revision_ = 0;
  uint64_t layout_ = 0;

  std::vector<int> level_tiers_;
  std::vector<int> tier_levels_;
  std::vector<DomainId> tier_starts_;
  std::vector<DomainId> parents_;
  std::vector<DomainId> first_children_;
  std::vector<uint64_t> stamps_;
  DomainId first_leaf_ = 0;
  DomainId first_unlabelled_ = 0;
  std::vector<NodeId> nodes_;
  std::vector<DomainId> leaves_;
};

}  // namespace muster::engine
