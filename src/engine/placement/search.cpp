#include "engine/placement/search.h"

#include <algorithm>

#include "engine/placement/selection.h"

namespace muster::engine {
namespace {

// After the first fit at a level, the work that may go into finding a cheaper one.
constexpr int64_t kImprovementSteps = 50'000;

void keep_cheaper(std::optional<Proposal>& best, std::optional<Proposal> other) {
  if (other && (!best || other->cost < best->cost)) best = std::move(other);
}

bool names_a_level(const Part& part) {
  return !part.group->wish.level.empty() || !part.slices.empty();
}

}  // namespace

std::optional<Proposal> Search::run() {
  const Part& root = request_.parts[0];
  std::optional<Proposal> best = place(root, Tree::kRoot);
  // Closeness that nobody asked for gives way to preferences that somebody did.
  if (best && root.seats > 1 && std::ranges::none_of(request_.parts, names_a_level) &&
      best->cost.penalty > least_penalty(root, Tree::kRoot)) {
    std::optional<Proposal> other = stepwise_.fill(root, Tree::kRoot);
    if (other && other->cost.penalty < best->cost.penalty) return other;
  }
  return best;
}

std::optional<Proposal> Search::place(const Part& part, DomainId scope) {
  if (const DomainId pin = part.tie == kNone ? kNone : attempt_.pin(part.tie); pin != kNone) {
    if (!tree_.contains(pin, scope) && !tree_.contains(scope, pin)) return std::nullopt;
    scope = std::max(scope, pin);
  }
  const bool scatters =
      part.group->wish.kind == TopologyWish::Kind::Unconstrained && part.slices.empty();
  if (scatters && scope == Tree::kRoot && part.seats > 1 && counting_is_exact(part)) {
    return scatter(part);
  }

  const int widest = std::max(tree_.level_of(scope), request_.required_level(part));
  // With a footing, one new rack costs more than two that are entered already.
  const bool narrow_first = attempt_.footing().empty() && (!scatters || part.seats == 1);
  std::optional<Proposal> best;
  for (int level = narrow_first ? tree_.node_level() : widest; level >= widest; --level) {
    if (&part == request_.parts.data()) stepwise_.renew_allowance();
    keep_cheaper(best, place_at_level(part, scope, level));
    // One node is beaten only by several, in one rack, that are better liked.
    if (best && (level < tree_.node_level() || best->cost.penalty <= least_penalty(part, scope)))
      break;
  }
  return best;
}

std::optional<Proposal> Search::place_at_level(const Part& part, DomainId scope, int level) {
  if (level == tree_.level_of(scope)) return fill(part, scope);
  const Part& guide = request_.largest_pod_set(part);
  RankedRoom& ranked = attempt_.room(guide);
  const Room& room = ranked.room;

  std::optional<Proposal> best;
  DomainId tried = kNone;
  if (scope == Tree::kRoot && attempt_.footing().empty()) {
    tried = ranked.ranking.best(room, level, guide.seats);
    if (tried == kNone) return std::nullopt;
    const Cost bound = least_cost(room, attempt_.footing(), tried, guide.seats);
    best = fill(part, tried);
    if (best && best->cost <= bound) return best;
  }

  attempt_.steps() += tree_.below(scope, level).size();
  int64_t last_step = best ? attempt_.steps() + kImprovementSteps : INT64_MAX;
  for (const auto& [domain, bound] :
       list_candidates(attempt_.room(guide).room, attempt_.footing(), scope, level, guide.seats)) {
    if (best && (bound >= best->cost || attempt_.steps() > last_step)) break;
    if (domain != tried) keep_cheaper(best, fill(part, domain));
    if (best) last_step = std::min(last_step, attempt_.steps() + kImprovementSteps);
  }
  return best;
}

std::optional<Proposal> Search::scatter(const Part& pod_set) {
  if (attempt_.room(pod_set).room[Tree::kRoot].pods < pod_set.seats) return std::nullopt;
  const size_t mark = attempt_.mark();
  for (int32_t seat = 0; seat < pod_set.seats; ++seat) {
    RankedRoom& ranked = attempt_.room(pod_set);
    attempt_.put(pod_set.first_seat + seat,
                 ranked.ranking.best(ranked.room, tree_.node_level(), 1));
  }
  Proposal proposal = attempt_.take_back(pod_set, mark);
  std::ranges::sort(proposal.leaves);
  return proposal;
}

std::optional<Proposal> Search::fill(const Part& part, DomainId domain) {
  ++attempt_.steps();
  if (!may_hold(part, domain)) return std::nullopt;
  std::optional<Proposal> best;
  if (!part.is_pod_set()) {
    best = fill_in_order(part, domain, false);
    if (part.children.size() == 1) return best;
    keep_cheaper(best, fill_as_one(part, domain));
    if (!best) best = fill_in_order(part, domain, true);
  } else if (attempt_.countable(part)) {
    best = fill_by_count(part, domain);
  }
  if (best && part.is_pod_set()) return best;
  if (!best) best = stepwise_.fill(part, domain);
  if (best && &part == request_.parts.data() && !meets_bound(part, domain, *best)) {
    stepwise_.tighten(part, domain, *best);
  }
  return best;
}

bool Search::meets_bound(const Part& part, DomainId domain, const Proposal& proposal) {
  const Part& guide = request_.largest_pod_set(part);
  return proposal.cost.domains <=
         least_cost(attempt_.room(guide).room, attempt_.footing(), domain, guide.seats).domains;
}

std::optional<Proposal> Search::fill_by_count(const Part& pod_set, DomainId domain) {
  const PeerFit* peers = attempt_.peers();
  if (peers && pod_set.seats > 1 && peers->has_moving_penalty(pod_set.first_seat))
    return std::nullopt;
  const Selection selection = select_nodes(attempt_.room(pod_set).room, attempt_.footing(), domain,
                                           pod_set.seats, attempt_.steps());
  Proposal proposal{.cost = selection.cost};
  for (const auto& [leaf, pods] : selection.shares)
    proposal.leaves.insert(proposal.leaves.end(), pods, leaf);
  if (!peers) return proposal;

  const size_t mark = attempt_.mark();
  uint32_t seat = pod_set.first_seat;
  for (const DomainId leaf : proposal.leaves) {
    if (!attempt_.allows(seat, leaf)) {
      attempt_.undo_to(mark);
      return std::nullopt;
    }
    attempt_.put(seat++, leaf);
  }
  return attempt_.take_back(pod_set, mark);
}

std::optional<Proposal> Search::fill_in_order(const Part& group, DomainId domain, bool reversed) {
  const size_t mark = attempt_.mark();
  std::vector<uint32_t> order = group.children;
  if (reversed) std::ranges::reverse(order);
  for (const uint32_t index : order) {
    const Part& child = request_.parts[index];
    const std::optional<Proposal> proposal = place(child, domain);
    if (!proposal) {
      attempt_.undo_to(mark);
      return std::nullopt;
    }
    attempt_.put(child, *proposal);
  }
  return attempt_.take_back(group, mark);
}

// Five workers alone would take racks of 3 and 2, and leave their leader a third rack. So choose
// nodes as if all six were workers, and deal them out in order of rank if every seat agrees.
std::optional<Proposal> Search::fill_as_one(const Part& group, DomainId domain) {
  const Room& room = attempt_.room(request_.largest_pod_set(group)).room;
  const auto is_fussy = [&](uint32_t seat) {
    const Part& part = request_.parts[request_.seats[seat].part];
    return (part.needs_labels || part.prefers_labels) && !room.spec().labelled_only &&
           !tree_.all_labelled();
  };
  if (room[domain].pods < group.seats || !room.spec().slices.empty()) return std::nullopt;
  const Selection selection =
      select_nodes(room, attempt_.footing(), domain, group.seats, attempt_.steps());
  const size_t mark = attempt_.mark();
  uint32_t seat = group.first_seat;
  for (const auto& [leaf, pods] : selection.shares) {
    for (int32_t pod = 0; pod < pods; ++pod) {
      if (is_fussy(seat) || !attempt_.allows(seat, leaf)) {
        attempt_.undo_to(mark);
        return std::nullopt;
      }
      attempt_.put(seat++, leaf);
    }
  }
  return attempt_.take_back(group, mark);
}

// Bounds that are cheap beside filling the domain: room for each pod set, and for their sum.
bool Search::may_hold(const Part& part, DomainId domain) {
  if (part.is_pod_set()) {
    if (attempt_.room(part).room[domain].pods < part.seats) return false;
    if (part.one_shape) return true;
  }
  for (const uint32_t child : part.children) {
    if (!may_hold(request_.parts[child], domain)) return false;
  }
  std::map<uint32_t, Amount> wanted;
  for (int32_t seat = 0; seat < part.seats; ++seat) {
    for (const auto& [column, amount] : attempt_.fit(part.first_seat + seat).demands()) {
      wanted[column] = std::min(wanted[column] + amount, kMaxAmount);
    }
  }
  return std::ranges::all_of(wanted, [&](const auto& entry) {
    Demand left{entry.first, entry.second};
    for (const DomainId leaf : tree_.below(domain, tree_.node_level())) {
      left.amount -=
          std::max<Amount>(0, attempt_.ledger().columns().free(left, tree_.node_at(leaf)));
      if (left.amount <= 0) return true;
    }
    return false;
  });
}

int64_t Search::least_penalty(const Part& part, DomainId scope) {
  if (part.is_pod_set()) return int64_t{attempt_.room(part).room[scope].penalty} * part.seats;
  int64_t sum = 0;
  for (const uint32_t child : part.children) sum += least_penalty(request_.parts[child], scope);
  return sum;
}

bool Search::counting_is_exact(const Part& part) const {
  return part.is_pod_set() && attempt_.countable(part) && !attempt_.peers();
}

}  // namespace muster::engine
