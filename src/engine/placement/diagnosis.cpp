#include "engine/placement/diagnosis.h"

#include <algorithm>

namespace muster::engine {
namespace {

// The narrowest required level that the whole pod set is under, with its own or a group's tie.
const Tie* narrowest_tie(const Request& request, const Part& pod_set) {
  const auto& ties = request.seats[pod_set.first_seat].ties;
  const Tie* narrowest = nullptr;
  for (const uint32_t index : std::span(ties).first(ties.size() - pod_set.slices.size())) {
    if (!narrowest || request.ties[index].level > narrowest->level)
      narrowest = &request.ties[index];
  }
  return narrowest;
}

// The narrowest domain that placed members keep the pod set to.
DomainId pinned_domain(const Request& request, const Part& pod_set) {
  const auto& ties = request.seats[pod_set.first_seat].ties;
  DomainId narrowest = Tree::kRoot;
  for (const uint32_t index : std::span(ties).first(ties.size() - pod_set.slices.size())) {
    if (request.ties[index].pin != kNone) narrowest = std::max(narrowest, request.ties[index].pin);
  }
  return narrowest;
}

DomainId roomiest_domain(const Room& room, const Tie* tie, DomainId scope = Tree::kRoot) {
  if (!tie) return Tree::kRoot;
  if (tie->pin != kNone) return tie->pin;
  const Tree& tree = room.tree();
  if (tree.level_of(scope) >= tie->level) return scope;
  DomainId best = scope;
  std::pair<int32_t, size_t> best_size(-1, 0);
  for (const DomainId domain : tree.below(scope, tie->level)) {
    const DomainRange leaves = tree.below(domain, tree.node_level());
    const std::pair<int32_t, size_t> size(room[domain].pods, leaves.size());
    if (!tree.labelled(leaves.front()) || size <= best_size) continue;
    best = domain;
    best_size = size;
  }
  return best;
}

bool takes_whole_nodes(const Attempt& attempt, const PodShape& shape, DomainId domain) {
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

Shortfall in_domain(const Attempt& attempt, const Tie* tie, DomainId domain) {
  const Tree& tree = attempt.tree();
  return {.level = tie ? tree.topology().levels[tie->level] : "",
          .domain = tree.path(attempt.ledger(), domain),
          .pinned = tie && tie->pin != kNone,
          .nodes = static_cast<int>(tree.below(domain, tree.node_level()).size())};
}

std::optional<Shortfall> lack_of_room(Attempt& attempt, const Part& pod_set) {
  const Request& request = attempt.request();
  const Room& room = attempt.room(pod_set).room;
  const Tie* tie = narrowest_tie(request, pod_set);
  const DomainId domain = roomiest_domain(room, tie, pinned_domain(request, pod_set));
  if (room[domain].pods >= pod_set.seats) return std::nullopt;

  // Where nothing fits anywhere, the whole cluster says more than its first rack.
  const bool nowhere =
      room[Tree::kRoot].pods == 0 && pod_set.slices.empty() && !(tie && tie->pin != kNone);
  const DomainId shown = nowhere ? Tree::kRoot : domain;
  Shortfall shortfall = in_domain(attempt, tie, shown);
  if (request.parts.size() > 1) shortfall.pod_set = pod_set.group->name;
  shortfall.needed = pod_set.seats;
  shortfall.fitted = room[domain].pods;
  shortfall.whole_nodes = takes_whole_nodes(attempt, *room.spec().shape, shown);
  shortfall.one_per_node = attempt.peers() && attempt.peers()->shuns_its_like(pod_set.first_seat) &&
                           !shortfall.whole_nodes;
  shortfall.slices = pod_set.group->wish.slices;
  shortfall.obstacles = count_obstacles(attempt, pod_set.first_seat, shown);
  return shortfall;
}

}  // namespace

Shortfall diagnose(Attempt& attempt, Stepwise& stepwise) {
  const Request& request = attempt.request();
  for (const Part& part : request.parts) {
    if (!part.is_pod_set() || part.seats == 0) continue;
    if (std::optional<Shortfall> shortfall = lack_of_room(attempt, part)) return *shortfall;
  }

  const Part* whole = request.parts.data();
  while (whole->tie == kNone && whole->children.size() == 1)
    whole = &request.parts[whole->children[0]];
  const Tie* tie = whole->tie == kNone ? nullptr : &request.ties[whole->tie];
  const DeadEnd& dead_end = stepwise.dead_end();
  if (dead_end.domain == kNone) {
    // Totals ruled every domain out, so none was tried.
    stepwise.fill(*whole, roomiest_domain(attempt.room(request.largest_pod_set(*whole)).room, tie));
  }
  const bool stuck = dead_end.domain != kNone;
  Shortfall shortfall =
      in_domain(attempt, tie,
                stuck ? attempt.tree().above(dead_end.domain, tie ? tie->level : -1) : Tree::kRoot);
  shortfall.cause =
      stepwise.gave_up() ? Shortfall::Cause::SearchLimit : Shortfall::Cause::Arrangement;
  shortfall.needed = whole->seats;
  shortfall.fitted = std::max(0, dead_end.placed);
  shortfall.slices = whole->group->wish.slices;
  shortfall.obstacles = dead_end.obstacles;
  return shortfall;
}

int most_that_may_fit(Attempt& attempt, const Stepwise& stepwise) {
  const Part& pod_set = attempt.request().parts[0];
  const Room& room = attempt.room(pod_set).room;
  const int32_t counted =
      room[roomiest_domain(room, narrowest_tie(attempt.request(), pod_set))].pods;
  if (counted < pod_set.seats) return std::max(counted, attempt.most_together());
  return std::min(pod_set.seats - 1, stepwise.dead_end().placed);
}

}  // namespace muster::engine
