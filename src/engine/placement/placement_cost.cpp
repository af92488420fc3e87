#include "engine/placement/placement_cost.h"

#include <algorithm>

#include <absl/container/inlined_vector.h>

namespace muster::engine {
namespace {

// Above this many nodes, reading them all costs more than the tighter bound saves.
constexpr size_t kMaxNodesRead = 64;

int32_t divide_up(int32_t count, int32_t each) { return (count + each - 1) / each; }

// How many of the largest sizes it takes to reach `need`. Most sizes are small, so they are counted
// in buckets and not sorted.
int32_t count_largest(std::span<int32_t> sizes, int32_t need) {
  constexpr int32_t kSmall = 64;
  std::array<int32_t, kSmall> small{};
  auto large_end = sizes.begin();
  for (const int32_t size : sizes) {
    if (size < kSmall) {
      ++small[size];
    } else {
      *large_end++ = size;
    }
  }
  std::make_heap(sizes.begin(), large_end);
  int32_t count = 0;
  for (; need > 0 && large_end != sizes.begin(); --large_end, ++count) {
    need -= sizes.front();
    std::pop_heap(sizes.begin(), large_end);
  }
  for (int32_t size = kSmall - 1; need > 0 && size > 0; --size) {
    const int32_t taken = small[size] == 0 ? 0 : std::min(small[size], divide_up(need, size));
    count += taken;
    need -= taken * size;
  }
  return count;
}

}  // namespace

int32_t fewest_domains(const DomainCapacity& capacity, const UsedDomains& used_domains,
                       std::span<const DomainId> parents, int level, int32_t need) {
  absl::InlinedVector<int32_t, 4 * kMaxNodesRead> sizes;
  for (const DomainId parent : parents) {
    for (const DomainId domain : capacity.tree().below(parent, level)) {
      if (!used_domains.covers(domain)) {
        sizes.push_back(capacity[domain].pods);
      } else if ((need -= capacity[domain].pods) <= 0) {
        return 0;
      }
    }
  }
  return count_largest(sizes, need);
}

PlacementCost& PlacementCost::operator+=(const PlacementCost& other) {
  std::ranges::transform(domains, other.domains, domains.begin(), std::plus());
  penalty += other.penalty;
  nodes += other.nodes;
  return *this;
}

PlacementCost UsedDomains::adjust(const TopologyTree& tree, DomainId leaf, int change) {
  PlacementCost crossed;
  DomainId domain = leaf;
  for (int level = tree.node_level(); level >= 0; --level) {
    domain = tree.above(domain, level);
    const int32_t uses = uses_[domain] += change;
    if (uses == 0) uses_.erase(domain);
    if (uses != (change > 0 ? 1 : 0)) break;
    ++(level == tree.node_level() ? crossed.nodes : crossed.domains[level]);
  }
  return crossed;
}

PlacementCost entry_cost(const TopologyTree& tree, const UsedDomains& used_domains,
                         DomainId domain) {
  PlacementCost cost;
  for (int level = std::min(tree.level_of(domain), tree.node_level() - 1); level >= 0; --level) {
    cost.domains[level] =
        used_domains.empty() || !used_domains.covers(tree.above(domain, level)) ? 1 : 0;
  }
  return cost;
}

PlacementCost cost_bound_below(const DomainCapacity& capacity, const UsedDomains& used_domains,
                               std::span<const DomainId> parents, int32_t need) {
  const TopologyTree& tree = capacity.tree();
  PlacementCost cost;
  for (int level = tree.level_of(parents[0]) + 1; level < tree.node_level(); ++level) {
    cost.domains[level] = fewest_domains(capacity, used_domains, parents, level, need);
  }
  size_t nodes = 0;
  int32_t most = 1;
  int32_t penalty = INT32_MAX;
  for (const DomainId parent : parents) {
    nodes += tree.below(parent, tree.node_level()).size();
    most = std::max(most, capacity[parent].max_on_node);
    penalty = std::min(penalty, capacity[parent].penalty);
  }
  cost.penalty = int64_t{penalty} * need;
  if (nodes <= kMaxNodesRead && (most > 1 || !used_domains.empty())) {
    cost.nodes = fewest_domains(capacity, used_domains, parents, tree.node_level(), need);
  } else if (used_domains.empty()) {
    cost.nodes = divide_up(need, most);
  }
  return cost;
}

PlacementCost cost_bound(const DomainCapacity& capacity, const UsedDomains& used_domains,
                         DomainId domain, int32_t need) {
  PlacementCost cost = entry_cost(capacity.tree(), used_domains, domain);
  if (!capacity.tree().is_node(domain))
    return cost += cost_bound_below(capacity, used_domains, {&domain, 1}, need);
  cost.penalty = int64_t{capacity[domain].penalty} * need;
  cost.nodes = used_domains.covers(domain) ? 0 : 1;
  return cost;
}

}  // namespace muster::engine
