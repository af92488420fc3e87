#pragma once

#include <array>
#include <cstdint>
#include <span>

#include <absl/container/flat_hash_map.h>

#include "engine/placement/domain_capacity.h"

namespace muster::engine {

// What placement minimises, in this order. Scorers only break the ties that remain.
struct PlacementCost {
  // How many more are used, at each level above the nodes.
  std::array<int32_t, kMaxTopologyLevels> domains = {};
  int64_t penalty = 0;  // the weight of the soft preferences that are not met
  int32_t nodes = 0;

  PlacementCost& operator+=(const PlacementCost& other);
  auto operator<=>(const PlacementCost&) const = default;
};

// The domains that a gang uses already, and that therefore cost it nothing more.
class UsedDomains {
 public:
  bool empty() const { return uses_.empty(); }
  bool covers(DomainId domain) const { return !uses_.empty() && uses_.contains(domain); }

  // Both return the domains that the gang starts, or stops, using with this node.
  PlacementCost enter(const TopologyTree& tree, DomainId leaf) { return adjust(tree, leaf, 1); }
  PlacementCost leave(const TopologyTree& tree, DomainId leaf) { return adjust(tree, leaf, -1); }

 private:
  PlacementCost adjust(const TopologyTree& tree, DomainId leaf, int change);

  absl::flat_hash_map<DomainId, int32_t> uses_;
};

// The cost of entering a domain above the nodes, and the domains above it.
PlacementCost entry_cost(const TopologyTree& tree, const UsedDomains& used_domains,
                         DomainId domain);

// The fewest unused domains of `level` below `parents` that `need` pods must enter.
int32_t fewest_domains(const DomainCapacity& capacity, const UsedDomains& used_domains,
                       std::span<const DomainId> parents, int level, int32_t need);

// A lower bound on the cost, in the levels under `parents`, of putting `need` pods there. Each
// level is bounded independently of the others, so the bound is exact for the first of them.
PlacementCost cost_bound_below(const DomainCapacity& capacity, const UsedDomains& used_domains,
                               std::span<const DomainId> parents, int32_t need);

// A lower bound on the cost of putting `need` pods in this domain.
PlacementCost cost_bound(const DomainCapacity& capacity, const UsedDomains& used_domains,
                         DomainId domain, int32_t need);

}  // namespace muster::engine
