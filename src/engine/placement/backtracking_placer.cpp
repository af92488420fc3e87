#include "engine/placement/backtracking_placer.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace muster::engine {
namespace {

using Leaves = std::vector<DomainId>;

// Lists the nodes of used domains first, and then those of the largest, so that walking the list
// keeps a gang close together.
void list_nodes(const DomainCapacity& capacity, const UsedDomains& used_domains, DomainId domain,
                size_t most, Leaves& leaves) {
  const TopologyTree& tree = capacity.tree();
  if (leaves.size() == most) return;
  if (tree.is_node(domain)) return leaves.push_back(domain);
  Leaves children;
  std::ranges::copy_if(tree.below(domain, tree.level_of(domain) + 1), std::back_inserter(children),
                       [&](DomainId child) { return capacity[child].pods > 0; });
  std::ranges::sort(children, {}, [&](DomainId child) {
    return std::tuple(!used_domains.covers(child), -capacity[child].pods, capacity[child].score,
                      child);
  });
  for (const DomainId child : children) list_nodes(capacity, used_domains, child, most, leaves);
}

}  // namespace

// The search in one domain. It holds an order of the pods, and an order of nodes for each pod set.
class BacktrackingPlacer::Walk {
 public:
  // A pod tries nodes in ascending order of this: the penalty, if penalties can change, and the
  // position in the list.
  using Option = std::pair<int32_t, size_t>;

  // With `to_beat`, the walk takes only steps that keep it in fewer domains than that cost.
  Walk(PlacementAttempt& attempt, const GroupToPlace& group, DomainId domain,
       const PlacementCost* to_beat = nullptr)
      : attempt_(attempt), request_(attempt.request()), pods_(group.pod_count), to_beat_(to_beat) {
    std::iota(pods_.begin(), pods_.end(), group.first_pod);
    for (const size_t pod : pods_) {
      const auto [nodes, added] = nodes_.try_emplace(request_.pods[pod].group);
      if (!added) continue;
      const DomainCapacity& capacity = attempt.capacity(request_.groups[nodes->first]);
      if (capacity[domain].pods > 0)
        list_nodes(capacity, attempt.used_domains(), domain, nodes_worth_listing(pod),
                   nodes->second);
      std::ranges::stable_sort(nodes->second, {},
                               [&](DomainId leaf) { return capacity[leaf].penalty; });
    }
    if (!group.is_pod_set() || !group.one_shape) put_most_constrained_first();
    if (attempt.inter_pod_fit()) put_affinity_targets_first();
  }

  size_t depth() const { return taken_.size(); }
  bool done() const { return depth() == pods_.size(); }
  uint32_t next_pod() const { return static_cast<uint32_t>(pods_[depth()]); }

  // Puts the next pod on its first option after `tried`.
  bool advance(std::optional<Option> tried) {
    const uint32_t pod = next_pod();
    const Leaves& nodes = nodes_of(pod);
    const bool moving = penalties_move(pod);
    size_t at = 0;
    if (!moving && tried) {
      at = tried->second + 1;
    } else if (!moving && depth() > 0 && interchangeable(pods_[depth() - 1], pod)) {
      at = taken_.back().second;  // every order of equal pods gives the same arrangement
    }
    std::optional<Option> best;
    for (; at < nodes.size() && (moving || !best); ++at) {
      const Option option(moving ? attempt_.penalty(pod, nodes[at]) : 0, at);
      if (option <= tried || (best && option > best)) continue;
      if (attempt_.allows(pod, nodes[at]) && leaves_room_for_slices(pod, nodes[at]) &&
          (!to_beat_ || cost_with(nodes[at]).domains < to_beat_->domains)) {
        best = option;
      }
    }
    if (!best) return false;
    if (to_beat_) costs_.push_back(cost_with(nodes[best->second]));
    attempt_.put(pod, nodes[best->second]);
    taken_.push_back(*best);
    return true;
  }

  // Puts each remaining pod on its first option, until one has none.
  void advance_greedily() {
    while (!done() && advance(std::nullopt)) {
    }
  }

  // Backtracks until the pods are placed or every option is exhausted. Returns false if `last_step`
  // came first.
  bool search_until(int64_t last_step) {
    for (; !done() && attempt_.steps() < last_step; ++attempt_.steps()) {
      if (depth() == 0 && !next_order()) return true;
      if (depth() == 0 || advance(backtrack())) advance_greedily();
    }
    return done();
  }

 private:
  // The other pods can take one node each. So a pod that any node with room would do for needs no
  // more nodes to choose from than there are pods.
  size_t nodes_worth_listing(size_t pod) const {
    constexpr size_t kSpareNodes = 128;
    const PodToPlace& to_place = request_.pods[pod];
    const bool any_will_do = !attempt_.inter_pod_fit() && to_place.same_domains.empty() &&
                             request_.groups[to_place.group].one_shape &&
                             shape_of(pod)->node_rules.preferred.empty();
    return any_will_do ? kSpareNodes + pods_.size() : SIZE_MAX;
  }

  Option backtrack() {
    attempt_.undo_to(attempt_.mark() - 1);
    if (to_beat_) costs_.pop_back();
    const Option last = taken_.back();
    taken_.pop_back();
    return last;
  }

  // Affinity and spread depend on the pods that were placed before, so unequal pods may fit in one
  // order and not in another.
  bool next_order() {
    const InterPodFit* inter_pod_fit = attempt_.inter_pod_fit();
    if (!inter_pod_fit || !inter_pod_fit->depends_on_order()) return false;
    if (runs_.empty()) {
      for (size_t at = 0, run = 0; at < pods_.size(); ++at) {
        run += at > 0 && !alike(pods_[at - 1], pods_[at]) ? 1 : 0;
        runs_[pods_[at]] = run;
      }
    }
    attempt_.steps() += std::ssize(pods_);
    return std::ranges::next_permutation(pods_, {}, [&](size_t pod) { return runs_[pod]; }).found;
  }

  PlacementCost cost_with(DomainId leaf) const {
    PlacementCost cost = entry_cost(attempt_.tree(), attempt_.used_domains(), leaf);
    return costs_.empty() ? cost : cost += costs_.back();
  }

  const Leaves& nodes_of(size_t pod) const { return nodes_.at(request_.pods[pod].group); }
  const PodShape* shape_of(size_t pod) const {
    return request_.pods[pod].member->profile->shape.get();
  }

  void put_most_constrained_first() {
    std::map<const PodShape*, int64_t> room;
    for (const size_t pod : pods_) {
      const auto [entry, added] = room.try_emplace(shape_of(pod));
      if (!added) continue;
      const NodeFit& fit = attempt_.fit(static_cast<uint32_t>(pod));
      for (const DomainId leaf : nodes_of(pod)) {
        const NodeId node = attempt_.tree().node_at(leaf);
        if (fit.fits(node)) entry->second += fit.copies(node);
      }
      attempt_.steps() += std::ssize(nodes_of(pod));
    }
    std::ranges::stable_sort(pods_, {}, [&](size_t pod) { return room[shape_of(pod)]; });
  }

  void put_affinity_targets_first() {
    for (auto ready = pods_.begin(); ready != pods_.end();) {
      const std::vector earlier(pods_.begin(), ready);
      const auto waiting = std::stable_partition(ready, pods_.end(), [&](size_t pod) {
        return !attempt_.inter_pod_fit()->awaits_affinity_target(pod, earlier);
      });
      if (waiting == ready) return;
      ready = waiting;
    }
  }

  bool penalties_move(uint32_t pod) const {
    const InterPodFit* inter_pod_fit = attempt_.inter_pod_fit();
    const GroupToPlace& group = request_.groups[request_.pods[pod].group];
    // The list of nodes is sorted by penalty only for a pod set whose pods are all alike.
    const bool has_penalty = (inter_pod_fit && inter_pod_fit->has_penalty(pod)) ||
                             !shape_of(pod)->node_rules.preferred.empty();
    const bool unlisted = has_penalty && !attempt_.countable(group);
    return unlisted || (inter_pod_fit && inter_pod_fit->has_changing_penalty(pod));
  }

  bool alike(size_t earlier, size_t pod) const {
    return request_.pods[earlier].group == request_.pods[pod].group &&
           shape_of(earlier) == shape_of(pod) &&
           (!attempt_.inter_pod_fit() || attempt_.inter_pod_fit()->are_equivalent(earlier, pod));
  }

  bool interchangeable(size_t earlier, size_t pod) const {
    return alike(earlier, pod) &&
           request_.pods[earlier].same_domains == request_.pods[pod].same_domains &&
           !(attempt_.inter_pod_fit() && attempt_.inter_pod_fit()->can_gain_nodes(pod));
  }

  // The first pod of a slice fixes its domain, so that domain must have room for the whole slice.
  bool leaves_room_for_slices(uint32_t pod, DomainId leaf) {
    const GroupToPlace& group = request_.groups[request_.pods[pod].group];
    return std::ranges::all_of(request_.pods[pod].same_domains, [&](uint32_t index) {
      const SameDomain& same_domain = request_.same_domains[index];
      return same_domain.group != group.index || attempt_.pin(index) != kNone ||
             attempt_.capacity(group)[attempt_.tree().above(leaf, same_domain.level)].pods >=
                 same_domain.pod_count;
    });
  }

  PlacementAttempt& attempt_;
  const PlacementRequest& request_;
  std::vector<size_t> pods_;
  std::map<uint32_t, Leaves> nodes_;  // by group
  // By pod: the index of its run of alike pods in the initial order.
  std::map<size_t, size_t> runs_;
  std::vector<Option> taken_;
  const PlacementCost* to_beat_;
  std::vector<PlacementCost> costs_;  // the cost so far, at each depth
};

std::optional<Proposal> BacktrackingPlacer::fill(const GroupToPlace& group, DomainId domain) {
  const size_t mark = attempt_.mark();
  Walk walk(attempt_, group, domain);
  walk.advance_greedily();
  if (!walk.done() && std::cmp_greater(attempt_.mark(), dead_end_.placed)) {
    dead_end_ = {domain, static_cast<int>(attempt_.mark())};
    if (explains_) dead_end_.obstacles = count_obstacles(attempt_, walk.next_pod(), domain);
  }

  const int64_t first_step = attempt_.steps();
  gave_up_ |= !walk.search_until(first_step + std::min(budget_, kStepBudgetPerDomain));
  budget_ -= attempt_.steps() - first_step;
  return conclude(walk, group, mark);
}

void BacktrackingPlacer::tighten(const GroupToPlace& group, DomainId domain, Proposal& proposal) {
  if (group.pod_count > kMaxPodsTightened) return;
  const size_t mark = attempt_.mark();
  while (tightening_budget_ > 0) {
    const int64_t first_step = attempt_.steps();
    Walk walk(attempt_, group, domain, &proposal.cost);
    walk.advance_greedily();
    walk.search_until(first_step + tightening_budget_);
    tightening_budget_ -= attempt_.steps() - first_step + 1;
    std::optional<Proposal> tighter = conclude(walk, group, mark);
    if (!tighter) return;
    proposal = std::move(*tighter);
  }
}

std::optional<Proposal> BacktrackingPlacer::conclude(const Walk& walk, const GroupToPlace& group,
                                                     size_t mark) {
  if (!walk.done()) {
    attempt_.undo_to(mark);
    return std::nullopt;
  }
  Proposal proposal = attempt_.take_back(group, mark);
  // Where pods are interchangeable, sort their nodes so that consecutive ranks are neighbours.
  for (const GroupToPlace& pod_set : attempt_.request().groups) {
    if (!pod_set.is_pod_set() || !attempt_.countable(pod_set) ||
        pod_set.first_pod < group.first_pod ||
        pod_set.first_pod >= group.first_pod + group.pod_count) {
      continue;
    }
    std::ranges::sort(
        std::span(proposal.leaves).subspan(pod_set.first_pod - group.first_pod, pod_set.pod_count));
  }
  return proposal;
}

std::map<Obstacle, int> count_obstacles(PlacementAttempt& attempt, uint32_t pod, DomainId domain) {
  std::map<Obstacle, int> counts;
  for (const DomainId leaf : attempt.tree().below(domain, attempt.tree().node_level())) {
    if (const std::optional<Obstacle> obstacle = attempt.obstacle(pod, leaf)) ++counts[*obstacle];
  }
  return counts;
}

}  // namespace muster::engine
