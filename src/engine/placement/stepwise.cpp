#include "engine/placement/stepwise.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace muster::engine {
namespace {

using Leaves = std::vector<DomainId>;

// Entered domains first and then the largest, so that walking the list keeps a gang close.
void list_nodes(const Room& room, const Footing& footing, DomainId domain, Leaves& leaves) {
  const Tree& tree = room.tree();
  if (tree.is_node(domain)) return leaves.push_back(domain);
  Leaves children;
  std::ranges::copy_if(tree.below(domain, tree.level_of(domain) + 1), std::back_inserter(children),
                       [&](DomainId child) { return room[child].pods > 0; });
  std::ranges::sort(children, {}, [&](DomainId child) {
    return std::tuple(!footing.covers(child), -room[child].pods, room[child].score, child);
  });
  for (const DomainId child : children) list_nodes(room, footing, child, leaves);
}

}  // namespace

// The search in one domain: an order of seats, and an order of nodes for each pod set.
class Stepwise::Walk {
 public:
  // A seat tries nodes in ascending order of this: a penalty, if those move, and a list position.
  using Option = std::pair<int32_t, size_t>;

  // With `to_beat`, it takes only steps that keep it in fewer domains than that.
  Walk(Attempt& attempt, const Part& part, DomainId domain, const Cost* to_beat = nullptr)
      : attempt_(attempt), request_(attempt.request()), seats_(part.seats), to_beat_(to_beat) {
    std::iota(seats_.begin(), seats_.end(), part.first_seat);
    for (const size_t seat : seats_) {
      const auto [nodes, added] = nodes_.try_emplace(request_.seats[seat].part);
      if (!added) continue;
      const Room& room = attempt.room(request_.parts[nodes->first]).room;
      if (room[domain].pods > 0) list_nodes(room, attempt.footing(), domain, nodes->second);
      std::ranges::stable_sort(nodes->second, {},
                               [&](DomainId leaf) { return room[leaf].penalty; });
    }
    if (!part.is_pod_set() || !part.one_shape) put_choosy_first();
    if (attempt.peers()) put_company_first();
  }

  size_t depth() const { return taken_.size(); }
  bool done() const { return depth() == seats_.size(); }
  uint32_t next_seat() const { return static_cast<uint32_t>(seats_[depth()]); }

  // Puts the next seat on its first option after `tried`.
  bool advance(std::optional<Option> tried) {
    const uint32_t seat = next_seat();
    const Leaves& nodes = nodes_of(seat);
    const bool moving = penalties_move(seat);
    size_t at = 0;
    if (!moving && tried) {
      at = tried->second + 1;
    } else if (!moving && depth() > 0 && interchangeable(seats_[depth() - 1], seat)) {
      at = taken_.back().second;  // any order of equal seats is the same arrangement
    }
    std::optional<Option> best;
    for (; at < nodes.size() && (moving || !best); ++at) {
      const Option option(moving ? attempt_.penalty(seat, nodes[at]) : 0, at);
      if (option <= tried || (best && option > best)) continue;
      if (attempt_.allows(seat, nodes[at]) && leaves_room_for_ties(seat, nodes[at]) &&
          (!to_beat_ || cost_with(nodes[at]).domains < to_beat_->domains)) {
        best = option;
      }
    }
    if (!best) return false;
    if (to_beat_) costs_.push_back(cost_with(nodes[best->second]));
    attempt_.put(seat, nodes[best->second]);
    taken_.push_back(*best);
    return true;
  }

  // Puts seats on their first options until one has none.
  void go_on() {
    while (!done() && advance(std::nullopt)) {
    }
  }

  // Backs up and tries on. Returns whether the search came to an end before the step.
  bool search_until(int64_t last_step) {
    for (; !done() && attempt_.steps() < last_step; ++attempt_.steps()) {
      if (depth() == 0 && !next_order()) return true;
      if (depth() == 0 || advance(retreat())) go_on();
    }
    return done();
  }

 private:
  Option retreat() {
    attempt_.undo_to(attempt_.mark() - 1);
    if (to_beat_) costs_.pop_back();
    const Option last = taken_.back();
    taken_.pop_back();
    return last;
  }

  // Affinity and spread look at the pods that came before, so unlike seats may fit in one order
  // and not in another.
  bool next_order() {
    const PeerFit* peers = attempt_.peers();
    if (!peers || !peers->depends_on_order()) return false;
    if (runs_.empty()) {
      for (size_t at = 0, run = 0; at < seats_.size(); ++at) {
        run += at > 0 && !alike(seats_[at - 1], seats_[at]) ? 1 : 0;
        runs_[seats_[at]] = run;
      }
    }
    attempt_.steps() += std::ssize(seats_);
    return std::ranges::next_permutation(seats_, {}, [&](size_t seat) { return runs_[seat]; })
        .found;
  }

  Cost cost_with(DomainId leaf) const {
    Cost cost = entry_cost(attempt_.tree(), attempt_.footing(), leaf);
    return costs_.empty() ? cost : cost += costs_.back();
  }

  const Leaves& nodes_of(size_t seat) const { return nodes_.at(request_.seats[seat].part); }
  const PodShape* shape_of(size_t seat) const {
    return request_.seats[seat].member->profile->shape.get();
  }

  void put_choosy_first() {
    std::map<const PodShape*, int64_t> room;
    for (const size_t seat : seats_) {
      const auto [entry, added] = room.try_emplace(shape_of(seat));
      if (!added) continue;
      const NodeFit& fit = attempt_.fit(static_cast<uint32_t>(seat));
      for (const DomainId leaf : nodes_of(seat)) {
        const NodeId node = attempt_.tree().node_at(leaf);
        if (fit.fits(node)) entry->second += fit.copies(node);
      }
      attempt_.steps() += std::ssize(nodes_of(seat));
    }
    std::ranges::stable_sort(seats_, {}, [&](size_t seat) { return room[shape_of(seat)]; });
  }

  void put_company_first() {
    for (auto ready = seats_.begin(); ready != seats_.end();) {
      const std::vector earlier(seats_.begin(), ready);
      const auto waiting = std::stable_partition(ready, seats_.end(), [&](size_t seat) {
        return !attempt_.peers()->awaits_company(seat, earlier);
      });
      if (waiting == ready) return;
      ready = waiting;
    }
  }

  bool penalties_move(uint32_t seat) const {
    const PeerFit* peers = attempt_.peers();
    const Part& part = request_.parts[request_.seats[seat].part];
    // The list is in order of penalty only for a pod set whose seats are all alike.
    const bool has_penalty =
        (peers && peers->has_penalty(seat)) || !shape_of(seat)->node_rules.preferred.empty();
    const bool unlisted = has_penalty && !attempt_.countable(part);
    return unlisted || (peers && peers->has_moving_penalty(seat));
  }

  bool alike(size_t earlier, size_t seat) const {
    return request_.seats[earlier].part == request_.seats[seat].part &&
           shape_of(earlier) == shape_of(seat) &&
           (!attempt_.peers() || attempt_.peers()->alike(earlier, seat));
  }

  bool interchangeable(size_t earlier, size_t seat) const {
    return alike(earlier, seat) && request_.seats[earlier].ties == request_.seats[seat].ties &&
           !(attempt_.peers() && attempt_.peers()->can_gain_nodes(seat));
  }

  // The first seat of a slice decides its domain, so that must have room for the whole slice.
  bool leaves_room_for_ties(uint32_t seat, DomainId leaf) {
    const Part& part = request_.parts[request_.seats[seat].part];
    return std::ranges::all_of(request_.seats[seat].ties, [&](uint32_t index) {
      const Tie& tie = request_.ties[index];
      return tie.part != part.index || attempt_.pin(index) != kNone ||
             attempt_.room(part).room[attempt_.tree().above(leaf, tie.level)].pods >= tie.seats;
    });
  }

  Attempt& attempt_;
  const Request& request_;
  std::vector<size_t> seats_;
  std::map<uint32_t, Leaves> nodes_;  // by part
  std::map<size_t, size_t> runs_;     // of like seats in the first order, by seat
  std::vector<Option> taken_;
  const Cost* to_beat_;
  std::vector<Cost> costs_;  // so far, at each depth
};

std::optional<Proposal> Stepwise::fill(const Part& part, DomainId domain) {
  const size_t mark = attempt_.mark();
  Walk walk(attempt_, part, domain);
  walk.go_on();
  if (!walk.done() && std::cmp_greater(attempt_.mark(), dead_end_.placed)) {
    dead_end_ = {domain, static_cast<int>(attempt_.mark()),
                 count_obstacles(attempt_, walk.next_seat(), domain)};
  }

  const int64_t first_step = attempt_.steps();
  gave_up_ |= !walk.search_until(first_step + std::min(allowance_, kAllowancePerDomain));
  allowance_ -= attempt_.steps() - first_step;
  return conclude(walk, part, mark);
}

void Stepwise::tighten(const Part& part, DomainId domain, Proposal& proposal) {
  if (part.seats > kMostSeatsTightened) return;
  const size_t mark = attempt_.mark();
  while (tightening_allowance_ > 0) {
    const int64_t first_step = attempt_.steps();
    Walk walk(attempt_, part, domain, &proposal.cost);
    walk.go_on();
    walk.search_until(first_step + tightening_allowance_);
    tightening_allowance_ -= attempt_.steps() - first_step + 1;
    std::optional<Proposal> tighter = conclude(walk, part, mark);
    if (!tighter) return;
    proposal = std::move(*tighter);
  }
}

std::optional<Proposal> Stepwise::conclude(const Walk& walk, const Part& part, size_t mark) {
  if (!walk.done()) {
    attempt_.undo_to(mark);
    return std::nullopt;
  }
  Proposal proposal = attempt_.take_back(part, mark);
  // Consecutive ranks are to be neighbours, wherever seats can trade places.
  for (const Part& pod_set : attempt_.request().parts) {
    if (!pod_set.is_pod_set() || !attempt_.countable(pod_set) ||
        pod_set.first_seat < part.first_seat ||
        pod_set.first_seat >= part.first_seat + part.seats) {
      continue;
    }
    std::ranges::sort(
        std::span(proposal.leaves).subspan(pod_set.first_seat - part.first_seat, pod_set.seats));
  }
  return proposal;
}

std::map<Obstacle, int> count_obstacles(Attempt& attempt, uint32_t seat, DomainId domain) {
  std::map<Obstacle, int> counts;
  for (const DomainId leaf : attempt.tree().below(domain, attempt.tree().node_level())) {
    if (const std::optional<Obstacle> obstacle = attempt.obstacle(seat, leaf)) ++counts[*obstacle];
  }
  return counts;
}

}  // namespace muster::engine
