#include "engine/placement/diagnosis.h"

#include <algorithm>

namespace muster::engine {
namespace {

// The narrowest domain to which placed members pin the pod set.
DomainId pinned_domain(const PlacementRequest& request, const GroupToPlace& pod_set) {
  DomainId narrowest = TopologyTree::kRoot;
  for (const uint32_t index : request.same_domains_of(pod_set)) {
    if (request.same_domains[index].pin != kNone)
      narrowest = std::max(narrowest, request.same_domains[index].pin);
  }
  return narrowest;
}

DomainId roomiest_domain(const DomainCapacity& capacity, const SameDomain* same_domain,
                         DomainId scope = TopologyTree::kRoot) {
  if (!same_domain) return TopologyTree::kRoot;
  if (same_domain->pin != kNone) return same_domain->pin;
  const TopologyTree& tree = capacity.tree();
  if (tree.level_of(scope) >= same_domain->level) return scope;
  DomainId best = scope;
  std::pair<int32_t, size_t> best_size(-1, 0);
  for (const DomainId domain : tree.below(scope, same_domain->level)) {
    const DomainRange leaves = tree.below(domain, tree.node_level());
    const std::pair<int32_t, size_t> size(capacity[domain].pods, leaves.size());
    if (!tree.labelled(leaves.front()) || size <= best_size) continue;
    best = domain;
    best_size = size;
  }
  return best;
}

bool takes_whole_nodes(const PlacementAttempt& attempt, const PodShape& shape, DomainId domain) {
  const Amount cards = shape.devices.thousandths / kWholeCard;
  if (!shape.devices.empty() && cards == 0) return false;
  Amount most = 0;
  for (const DomainId leaf : attempt.tree().below(domain, attempt.tree().node_level())) {
    const Node& node = attempt.ledger().node(attempt.tree().node_at(leaf));
    Amount copies = cards > 0 ? node.accelerators() / cards : kMaxAmount;
    for (const auto& [name, amount] : shape.requests)
      copies = std::min(copies, node.allocatable[name] / amount);
    most = std::max(most, copies);
  }
  return most == 1;
}

Shortfall in_domain(const PlacementAttempt& attempt, const SameDomain* same_domain,
                    DomainId domain) {
  const TopologyTree& tree = attempt.tree();
  return {.level = same_domain ? tree.topology().levels[same_domain->level] : "",
          .domain = tree.path(attempt.ledger(), domain),
          .pinned = same_domain && same_domain->pin != kNone,
          .nodes = static_cast<int>(tree.below(domain, tree.node_level()).size())};
}

std::optional<Shortfall> lack_of_room(PlacementAttempt& attempt, const GroupToPlace& pod_set) {
  const PlacementRequest& request = attempt.request();
  const DomainCapacity& capacity = attempt.capacity(pod_set);
  const SameDomain* same_domain = request.narrowest_same_domain(pod_set);
  const DomainId domain = roomiest_domain(capacity, same_domain, pinned_domain(request, pod_set));
  if (capacity[domain].pods >= pod_set.pod_count) return std::nullopt;

  // If no pod fits anywhere, a report on the whole cluster is more useful than one on its first
  // rack.
  const bool nowhere = capacity[TopologyTree::kRoot].pods == 0 && pod_set.slices.empty() &&
                       !(same_domain && same_domain->pin != kNone);
  const DomainId shown = nowhere ? TopologyTree::kRoot : domain;
  Shortfall shortfall = in_domain(attempt, same_domain, shown);
  if (request.groups.size() > 1) shortfall.pod_set = pod_set.spec->name;
  shortfall.needed = pod_set.pod_count;
  shortfall.fitted = capacity[domain].pods;
  shortfall.whole_nodes = takes_whole_nodes(attempt, *capacity.spec().shape, shown);
  shortfall.one_per_node = attempt.inter_pod_fit() &&
                           attempt.inter_pod_fit()->has_self_anti_affinity(pod_set.first_pod) &&
                           !shortfall.whole_nodes;
  shortfall.slices = pod_set.spec->topology_request.slices;
  shortfall.obstacles = count_obstacles(attempt, pod_set.first_pod, shown);
  return shortfall;
}

}  // namespace

Shortfall diagnose(PlacementAttempt& attempt, BacktrackingPlacer& backtracking) {
  attempt.count_exactly();
  const PlacementRequest& request = attempt.request();
  for (const GroupToPlace& group : request.groups) {
    if (!group.is_pod_set() || group.pod_count == 0) continue;
    if (std::optional<Shortfall> shortfall = lack_of_room(attempt, group)) return *shortfall;
  }

  const GroupToPlace* whole = request.groups.data();
  while (whole->same_domain == kNone && whole->children.size() == 1)
    whole = &request.groups[whole->children[0]];
  const SameDomain* same_domain =
      whole->same_domain == kNone ? nullptr : &request.same_domains[whole->same_domain];
  const DeadEnd& dead_end = backtracking.dead_end();
  if (dead_end.domain == kNone) {
    // The capacity totals ruled out every domain, so none was tried. Try one to find the obstacles.
    backtracking.fill(
        *whole, roomiest_domain(attempt.capacity(request.largest_pod_set(*whole)), same_domain));
  }
  const bool stuck = dead_end.domain != kNone;
  Shortfall shortfall =
      in_domain(attempt, same_domain,
                stuck ? attempt.tree().above(dead_end.domain, same_domain ? same_domain->level : -1)
                      : TopologyTree::kRoot);
  shortfall.cause =
      backtracking.gave_up() ? Shortfall::Cause::SearchLimit : Shortfall::Cause::Arrangement;
  shortfall.needed = whole->pod_count;
  shortfall.fitted = std::max(0, dead_end.placed);
  shortfall.slices = whole->spec->topology_request.slices;
  shortfall.obstacles = dead_end.obstacles;
  return shortfall;
}

int most_that_may_fit(PlacementAttempt& attempt, const BacktrackingPlacer& backtracking) {
  const GroupToPlace& pod_set = attempt.request().groups[0];
  const DomainCapacity& capacity = attempt.capacity(pod_set);
  const int32_t counted =
      capacity[roomiest_domain(capacity, attempt.request().narrowest_same_domain(pod_set))].pods;
  if (counted < pod_set.pod_count) return std::max(counted, attempt.max_together());
  return std::min(pod_set.pod_count - 1, backtracking.dead_end().placed);
}

}  // namespace muster::engine
