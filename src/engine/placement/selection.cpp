#include "engine/placement/selection.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "engine/placement/subsets.h"

namespace muster::engine {
namespace {

constexpr int64_t kSearchSteps = 50'000;
// What a level with a choice passes on to each try, so that the levels below cannot use it all up.
constexpr int64_t kShareOfSteps = 16;
// Once no subset can cost less, this many more are looked at for a better score.
constexpr int kTieBreaks = 256;

using Domains = std::vector<DomainId>;

// One question to the search: where under `parents` to put `need` pods.
struct Task {
  std::span<const DomainId> parents;
  int level;  // of their children
  int32_t need;
  int64_t allowance;
  const Cost* to_beat = nullptr;  // an answer that enters more domains of `level` is of no use
};

class Selector {
 public:
  Selector(const Room& room, const Footing& footing, int64_t& steps)
      : room_(room), tree_(room.tree()), footing_(footing), steps_(steps) {}

  std::optional<Selection> solve(const Task& task) {
    size_t all = 0;
    for (const DomainId parent : task.parents) all += tree_.below(parent, task.level).size();
    steps_ += static_cast<int64_t>(all);
    // Most tries end here, and this is far cheaper than ordering the children.
    if (task.to_beat && task.level < tree_.node_level() &&
        fewest_domains(room_, footing_, task.parents, task.level, task.need) >
            task.to_beat->domains[task.level]) {
      return std::nullopt;
    }
    Domains pool;
    pool.reserve(all);
    for (const DomainId parent : task.parents) {
      const DomainRange children = tree_.below(parent, task.level);
      std::ranges::copy_if(children, std::back_inserter(pool),
                           [&](DomainId child) { return room_[child].pods > 0; });
    }
    return task.level == tree_.node_level() ? fill_nodes(pool, task.need) : choose(pool, task);
  }

 private:
  // The state of one level's choice.
  struct Choice {
    const Task& task;
    Domains entered = {};  // free of cost, and so part of every try
    Domains others = {};   // largest first
    int32_t rest = 0;      // what `entered` cannot hold
    int64_t allowance = 0;
    Cost bound = {};
    std::optional<Selection> best = {};
    int64_t best_score = 0;

    bool at_bound() const { return best && best->cost <= bound; }
  };

  // In the order in which nodes are filled.
  struct RankedNode {
    std::pair<int32_t, bool> tier;  // its penalty, and whether it is new to the gang
    int32_t lack;                   // the opposite of its room
    int32_t score;
    DomainId leaf;
    auto operator<=>(const RankedNode&) const = default;
  };

  Selection fill_nodes(const Domains& pool, int32_t need) const {
    std::vector<RankedNode> nodes;
    nodes.reserve(pool.size());
    for (const DomainId leaf : pool) {
      const Room::Cell& cell = room_[leaf];
      nodes.push_back({{cell.penalty, !footing_.covers(leaf)}, -cell.pods, cell.score, leaf});
    }
    const auto sorted = nodes.begin() + std::min<std::ptrdiff_t>(need, std::ssize(nodes));
    if (!std::ranges::is_sorted(nodes)) {
      std::ranges::nth_element(nodes, sorted);
      std::sort(nodes.begin(), sorted);
    }

    Selection selection;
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

  Selection choose(const Domains& pool, const Task& task) {
    Choice choice{.task = task, .rest = task.need};
    for (const DomainId domain : pool) {
      const bool entered = footing_.covers(domain);
      (entered ? choice.entered : choice.others).push_back(domain);
      if (entered) choice.rest = std::max(0, choice.rest - room_[domain].pods);
    }
    // Exclusive domains all hold one slice, so only their scores tell a tight fit.
    const bool is_exclusive = room_.is_exclusive(task.level);
    std::ranges::sort(choice.others, {}, [&](DomainId domain) {
      const Room::Cell& cell = room_[domain];
      return std::tuple(-cell.pods, cell.penalty, is_exclusive ? cell.score : 0, domain);
    });
    std::vector<int32_t> sizes;
    for (const DomainId domain : choice.others) sizes.push_back(room_[domain].pods);
    SmallestSubsets subsets(sizes, choice.rest);
    const size_t count = subsets.current().size();
    const bool forced = count == 0 || count == choice.others.size();
    choice.allowance = forced ? task.allowance : task.allowance / kShareOfSteps;
    attempt(choice, largest_then_best(choice, count));
    if (!forced) {
      choice.bound = least_cost_below(room_, footing_, pool, task.need);
      if (footing_.empty() && !choice.at_bound()) attempt_by_worth(choice, count);
      attempt_in_turn(choice, subsets);
    }
    choice.best->cost.domains[task.level] = static_cast<int32_t>(count);
    return std::move(*choice.best);
  }

  Domains largest_then_best(const Choice& choice, size_t count) const {
    Domains subset(choice.others.begin(),
                   choice.others.begin() + static_cast<std::ptrdiff_t>(count));
    if (count == 0) return subset;
    int64_t last_needs = choice.rest + room_[subset.back()].pods;
    for (const DomainId domain : subset) last_needs -= room_[domain].pods;
    for (const DomainId domain : std::span(choice.others).subspan(count)) {
      if (room_[domain].pods < last_needs) break;
      if (room_[domain].score < room_[subset.back()].score) subset.back() = domain;
    }
    return subset;
  }

  // A Lagrangian relaxation. Charge `price` for each child that is entered; a domain is then worth
  // what its larger children hold above that. Whatever `count` domains are taken,
  //   need <= (the worth of the best `count` domains) + price * (children entered),
  // which bounds the children from below; and the domains of most worth tend to meet the bound.
  void attempt_by_worth(Choice& choice, size_t count) {
    const int below = choice.task.level + 1;
    int32_t price = INT32_MAX;
    for (const Share& share : choice.best->shares) {
      price = std::min(price, room_[tree_.above(share.leaf, below)].pods);
    }
    for (int round = 0; round < 3 && !choice.at_bound(); ++round, ++price) {
      std::vector<std::tuple<int64_t, int32_t, DomainId>> ranked;
      for (const DomainId domain : choice.others) {
        int64_t worth = 0;
        for (const DomainId child : tree_.below(domain, below)) {
          worth += std::max(0, room_[child].pods - price);
        }
        ranked.emplace_back(-worth, -room_[domain].pods, domain);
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
    const int64_t last_step = steps_ + choice.task.allowance;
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
    for (const DomainId domain : subset) score += room_[domain].score;
    if (choice.at_bound() && score >= choice.best_score) return;

    Domains parents = choice.entered;
    parents.insert(parents.end(), subset.begin(), subset.end());
    const bool holds_slices =
        room_.slice_size(choice.task.level) > 1 || room_.is_exclusive(choice.task.level);
    // Equal nodes then come in the order in which they are filled.
    if (!holds_slices) std::ranges::sort(parents);
    const Task below{.parents = parents,
                     .level = choice.task.level + 1,
                     .need = choice.task.need,
                     .allowance = choice.allowance,
                     .to_beat = choice.best ? &choice.best->cost : nullptr};
    std::optional<Selection> found = holds_slices ? solve_apart(below) : solve(below);
    if (found && (!choice.best ||
                  std::tie(found->cost, score) < std::tie(choice.best->cost, choice.best_score))) {
      choice.best = std::move(found);
      choice.best_score = score;
    }
  }

  // Domains that hold slices must each get whole slices, so their children cannot be pooled.
  Selection solve_apart(const Task& task) {
    Selection all;
    int32_t need = task.need;
    for (const DomainId& parent : task.parents) {
      const int32_t pods = std::min(need, room_[parent].pods);
      if (pods == 0) continue;
      const int64_t allowance = task.allowance / std::ssize(task.parents);
      const Selection part = *solve({{&parent, 1}, task.level, pods, allowance});
      all.shares.insert(all.shares.end(), part.shares.begin(), part.shares.end());
      all.cost += part.cost;
      need -= pods;
    }
    return all;
  }

  const Room& room_;
  const Tree& tree_;
  const Footing& footing_;
  int64_t& steps_;
};

}  // namespace

Selection select_nodes(const Room& room, const Footing& footing, DomainId domain, int32_t need,
                       int64_t& steps) {
  const Tree& tree = room.tree();
  if (tree.is_node(domain)) return {{{domain, need}}, least_cost(room, footing, domain, need)};
  Selection selection = *Selector(room, footing, steps)
                             .solve({{&domain, 1}, tree.level_of(domain) + 1, need, kSearchSteps});
  selection.cost += entry_cost(tree, footing, domain);
  std::ranges::sort(selection.shares, {}, &Share::leaf);
  return selection;
}

}  // namespace muster::engine
