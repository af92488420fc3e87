#pragma once

#include <array>
#include <cstdint>
#include <span>

#include <absl/container/flat_hash_map.h>

#include "engine/placement/room.h"

namespace muster::engine {

// What placement minimises, in this order. Scorers only break the ties that remain.
struct Cost {
  std::array<int32_t, kMaxTopologyLevels> domains = {};  // newly entered, by level above the nodes
  int64_t penalty = 0;                                   // soft preferences gone against
  int32_t nodes = 0;

  Cost& operator+=(const Cost& other);
  auto operator<=>(const Cost&) const = default;
};

// The domains that a gang has entered already, and that cost it nothing more.
class Footing {
 public:
  bool empty() const { return uses_.empty(); }
  bool covers(DomainId domain) const { return !uses_.empty() && uses_.contains(domain); }

  // Both return the domains that were entered, or left, with this node.
  Cost enter(const Tree& tree, DomainId leaf) { return adjust(tree, leaf, 1); }
  Cost leave(const Tree& tree, DomainId leaf) { return adjust(tree, leaf, -1); }

 private:
  Cost adjust(const Tree& tree, DomainId leaf, int change);

  absl::flat_hash_map<DomainId, int32_t> uses_;
};

// The cost of entering a domain above the nodes, and the domains above it.
Cost entry_cost(const Tree& tree, const Footing& footing, DomainId domain);

// The domains of `level` below `parents` that `need` pods must enter anew.
int32_t fewest_domains(const Room& room, const Footing& footing, std::span<const DomainId> parents,
                       int level, int32_t need);

// No way to put `need` pods below `parents` costs less in the levels under theirs. Each level is
// bounded as if the others did not exist, so the next one is exact.
Cost least_cost_below(const Room& room, const Footing& footing, std::span<const DomainId> parents,
                      int32_t need);

// No way to put `need` pods in this domain costs less.
Cost least_cost(const Room& room, const Footing& footing, DomainId domain, int32_t need);

}  // namespace muster::engine
