#include "engine/placement/node_selection.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "engine/placement/smallest_subsets.h"

namespace muster::engine {
namespace {

constexpr int64_t kSearchSteps = 50'000;
// A level that has a choice gives each try this fraction of its budget, so that the levels below
// cannot use it all.
constexpr int64_t kShareOfSteps = 16;
// Once no subset can cost less, this many more are looked at for a better score.
constexpr int kTieBreaks = 256;

using Domains = std::vector<DomainId>;

// A subproblem: where under `parents` to put `need` pods.
struct SelectionTask {
  std::span<const DomainId> parents;
  int level;  // the level of the parents' children
  int32_t need;
  int64_t step_budget;
  // An answer that uses more domains of `level` than this is useless.
  const PlacementCost* to_beat = nullptr;
};

// The recursive search behind `select_nodes`, which chooses the domains of one level at a time.
class DomainSelector {
 public:
  DomainSelector(const DomainCapacity& capacity, const UsedDomains& used_domains, int64_t& steps)
      : capacity_(capacity), tree_(capacity.tree()), used_domains_(used_domains), steps_(steps) {}

  std::optional<NodeSelection> solve(const SelectionTask& task) {
    size_t all = 0;
    for (const DomainId parent : task.parents) all += tree_.below(parent, task.level).size();
    steps_ += static_cast<int64_t>(all);
    // Most tries end here, and this is far cheaper than ordering the children.
    if (task.to_beat && task.level < tree_.node_level() &&
        fewest_domains(capacity_, used_domains_, task.parents, task.level, task.need) >
            task.to_beat->domains[task.level]) {
      return std::nullopt;
    }
    Domains pool;
    pool.reserve(all);
    for (const DomainId parent : task.parents) {
      const DomainRange children = tree_.below(parent, task.level);
      std::ranges::copy_if(children, std::back_inserter(pool),
                           [&](DomainId child) { return capacity_[child].pods > 0; });
    }
    return task.level == tree_.node_level() ? fill_nodes(pool, task.need) : choose(pool, task);
  }

 private:
  // The state of one level's choice.
  struct Choice {
    const SelectionTask& task;
    Domains entered = {};  // the domains in use, which cost nothing and are part of every try
    Domains others = {};   // largest first
    int32_t rest = 0;      // the pods that `entered` cannot hold
    int64_t step_budget = 0;
    PlacementCost bound = {};
    std::optional<NodeSelection> best = {};
    int64_t best_score = 0;

    bool at_bound() const { return best && best->cost <= bound; }
  };

  // Sorts in the order in which nodes are filled.
  struct RankedNode {
    std::pair<int32_t, bool> tier;  // its penalty, and whether it is new to the gang
    int32_t lack;                   // the negated number of pods that fit
    int32_t score;
    DomainId leaf;
    auto operator<=>(const RankedNode&) const = default;
  };

  NodeSelection fill_nodes(const Domains& pool, int32_t need) const {
    std::vector<RankedNode> nodes;
    nodes.reserve(pool.size());
    for (const DomainId leaf : pool) {
      const DomainCapacity::Cell& cell = capacity_[leaf];
      nodes.push_back({{cell.penalty, !used_domains_.covers(leaf)}, -cell.pods, cell.score, leaf});
    }
    const auto sorted = nodes.begin() + std::min<std::ptrdiff_t>(need, std::ssize(nodes));
    if (!std::ranges::is_sorted(nodes)) {
      std::ranges::nth_element(nodes, sorted);
      std::sort(nodes.begin(), sorted);
    }

    NodeSelection selection;
    selection.shares.reserve(sorted - nodes.begin());
    for (auto next = nodes.begin(); need > 0; ++next) {
      RankedNode node = *next;
      // The last pods go to the best-scoring node that holds them, not to the largest.
      for (auto other = next; -node.lack >= need && other != nodes.end(); ++other) {
        if (other->tier == node.tier && -other->lack >= need &&
            std::pair(other->score, other->leaf) < std::pair(node.score, node.leaf)) {
          node = *other;
        }
      }
      const int32_t pods = std::min(need, -node.lack);
      selection.shares.push_back({node.leaf, pods});
      selection.cost.penalty += int64_t{node.tier.first} * pods;
      selection.cost.nodes += node.tier.second ? 1 : 0;
      need -= pods;
    }
    return selection;
  }

  NodeSelection choose(const Domains& pool, const SelectionTask& task) {
    Choice choice{.task = task, .rest = task.need};
    for (const DomainId domain : pool) {
      const bool entered = used_domains_.covers(domain);
      (entered ? choice.entered : choice.others).push_back(domain);
      if (entered) choice.rest = std::max(0, choice.rest - capacity_[domain].pods);
    }
    // Exclusive domains all hold one slice, so only their scores tell a tight fit.
    const bool is_exclusive = capacity_.is_exclusive(task.level);
    std::ranges::sort(choice.others, {}, [&](DomainId domain) {
      const DomainCapacity::Cell& cell = capacity_[domain];
      return std::tuple(-cell.pods, cell.penalty, is_exclusive ? cell.score : 0, domain);
    });
    std::vector<int32_t> sizes;
    for (const DomainId domain : choice.others) sizes.push_back(capacity_[domain].pods);
    SmallestSubsets subsets(sizes, choice.rest);
    const size_t count = subsets.current().size();
    const bool forced = count == 0 || count == choice.others.size();
    choice.step_budget = forced ? task.step_budget : task.step_budget / kShareOfSteps;
    attempt(choice, largest_then_best(choice, count));
    if (!forced) {
      choice.bound = cost_bound_below(capacity_, used_domains_, pool, task.need);
      if (used_domains_.empty() && !choice.at_bound()) attempt_by_worth(choice, count);
      attempt_in_turn(choice, subsets);
    }
    choice.best->cost.domains[task.level] = static_cast<int32_t>(count);
    return std::move(*choice.best);
  }

  Domains largest_then_best(const Choice& choice, size_t count) const {
    Domains subset(choice.others.begin(),
                   choice.others.begin() + static_cast<std::ptrdiff_t>(count));
    if (count == 0) return subset;
    int64_t last_needs = choice.rest + capacity_[subset.back()].pods;
    for (const DomainId domain : subset) last_needs -= capacity_[domain].pods;
    for (const DomainId domain : std::span(choice.others).subspan(count)) {
      if (capacity_[domain].pods < last_needs) break;
      if (capacity_[domain].score < capacity_[subset.back()].score) subset.back() = domain;
    }
    return subset;
  }

  // A Lagrangian relaxation. Charge `price` for each child that is entered; a domain is then worth
  // what its larger children hold above that price. Whichever `count` domains are taken,
  //   need <= (the worth of the best `count` domains) + price * (children entered),
  // which bounds the children from below. The domains of most worth tend to meet the bound.
  void attempt_by_worth(Choice& choice, size_t count) {
    const int below = choice.task.level + 1;
    int32_t price = INT32_MAX;
    for (const NodeShare& share : choice.best->shares) {
      price = std::min(price, capacity_[tree_.above(share.leaf, below)].pods);
    }
    for (int round = 0; round < 3 && !choice.at_bound(); ++round, ++price) {
      std::vector<std::tuple<int64_t, int32_t, DomainId>> ranked;
      for (const DomainId domain : choice.others) {
        int64_t worth = 0;
        for (const DomainId child : tree_.below(domain, below)) {
          worth += std::max(0, capacity_[child].pods - price);
        }
        ranked.emplace_back(-worth, -capacity_[domain].pods, domain);
      }
      std::ranges::sort(ranked);
      Domains subset;
      int64_t unpaid = choice.rest;
      int64_t unplaced = choice.rest;
      for (const auto& [worth, pods, domain] : std::span(ranked).first(count)) {
        subset.push_back(domain);
        unpaid += worth;
        unplaced += pods;
      }
      if (below < tree_.node_level()) {
        int32_t& least = choice.bound.domains[below];
        least = static_cast<int32_t>(std::max<int64_t>(least, (unpaid + price - 1) / price));
      }
      if (unplaced <= 0) attempt(choice, subset);
    }
  }

  void attempt_in_turn(Choice& choice, SmallestSubsets& subsets) {
    const int64_t last_step = steps_ + choice.task.step_budget;
    int tie_breaks = 0;
    Domains subset;
    do {
      subset.clear();
      for (const size_t index : subsets.current()) subset.push_back(choice.others[index]);
      steps_ += 1 + std::ssize(subset) / kShareOfSteps;
      tie_breaks += choice.at_bound() ? 1 : 0;
      attempt(choice, subset);
    } while (steps_ < last_step && tie_breaks < kTieBreaks && subsets.next());
  }

  void attempt(Choice& choice, const Domains& subset) {
    int64_t score = 0;
    for (const DomainId domain : subset) score += capacity_[domain].score;
    if (choice.at_bound() && score >= choice.best_score) return;

    Domains parents = choice.entered;
    parents.insert(parents.end(), subset.begin(), subset.end());
    const bool holds_slices =
        capacity_.slice_size(choice.task.level) > 1 || capacity_.is_exclusive(choice.task.level);
    // With sorted parents, equal nodes are already in the order in which they are filled.
    if (!holds_slices) std::ranges::sort(parents);
    const SelectionTask below{.parents = parents,
                              .level = choice.task.level + 1,
                              .need = choice.task.need,
                              .step_budget = choice.step_budget,
                              .to_beat = choice.best ? &choice.best->cost : nullptr};
    std::optional<NodeSelection> found = holds_slices ? solve_apart(below) : solve(below);
    if (found && (!choice.best ||
                  std::tie(found->cost, score) < std::tie(choice.best->cost, choice.best_score))) {
      choice.best = std::move(found);
      choice.best_score = score;
    }
  }

  // Domains that hold slices must each get whole slices, so their children cannot be pooled.
  NodeSelection solve_apart(const SelectionTask& task) {
    NodeSelection all;
    int32_t need = task.need;
    for (const DomainId& parent : task.parents) {
      const int32_t pods = std::min(need, capacity_[parent].pods);
      if (pods == 0) continue;
      const int64_t step_budget = task.step_budget / std::ssize(task.parents);
      const NodeSelection part = *solve({{&parent, 1}, task.level, pods, step_budget});
      all.shares.insert(all.shares.end(), part.shares.begin(), part.shares.end());
      all.cost += part.cost;
      need -= pods;
    }
    return all;
  }

  const DomainCapacity& capacity_;
  const TopologyTree& tree_;
  const UsedDomains& used_domains_;
  int64_t& steps_;
};

}  // namespace

NodeSelection select_nodes(const DomainCapacity& capacity, const UsedDomains& used_domains,
                           DomainId domain, int32_t need, int64_t& steps) {
  const TopologyTree& tree = capacity.tree();
  if (tree.is_node(domain))
    return {{{domain, need}}, cost_bound(capacity, used_domains, domain, need)};
  NodeSelection selection =
      *DomainSelector(capacity, used_domains, steps)
           .solve({{&domain, 1}, tree.level_of(domain) + 1, need, kSearchSteps});
  selection.cost += entry_cost(tree, used_domains, domain);
  std::ranges::sort(selection.shares, {}, &NodeShare::leaf);
  return selection;
}

}  // namespace muster::engine
