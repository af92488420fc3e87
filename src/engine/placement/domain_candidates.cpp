#include "engine/placement/domain_candidates.h"

#include <algorithm>

namespace muster::engine {
namespace {

constexpr size_t kMaxCachedQueries = 32;

// Siblings have the same ancestors, so their own cells decide between them.
DomainId best_sibling(const DomainCapacity& capacity, DomainRange siblings, int32_t need) {
  DomainId best = kNone;
  std::pair least(INT32_MAX, INT32_MAX);
  for (const DomainId leaf : siblings) {
    const DomainCapacity::Cell& cell = capacity[leaf];
    const std::pair rank(cell.penalty, cell.score);
    if (cell.pods < need || (best != kNone && rank >= least)) continue;
    best = leaf;
    least = rank;
  }
  return best;
}

}  // namespace

std::vector<DomainCandidate> list_candidates(const DomainCapacity& capacity,
                                             const UsedDomains& used_domains, DomainId scope,
                                             int level, int32_t need) {
  std::vector<DomainCandidate> candidates;
  for (const DomainId domain : capacity.tree().below(scope, level)) {
    if (capacity[domain].pods < need) continue;
    candidates.push_back({domain, cost_bound(capacity, used_domains, domain, need)});
  }
  std::ranges::sort(candidates, [&](const DomainCandidate& left, const DomainCandidate& right) {
    if (left.bound != right.bound) return left.bound < right.bound;
    return capacity.scores_better(left.domain, right.domain);
  });
  return candidates;
}

DomainId BestDomainCache::best(const DomainCapacity& capacity, int level, int32_t need) {
  const TopologyTree& tree = capacity.tree();
  const bool of_nodes = level == tree.node_level();
  if (capacity[TopologyTree::kRoot].pods < need ||
      (of_nodes && capacity[TopologyTree::kRoot].max_on_node < need))
    return kNone;
  if (level < 0) return TopologyTree::kRoot;

  if (queries_.size() > kMaxCachedQueries) queries_.clear();
  const auto [entry, added] = queries_.try_emplace({level, need});
  Query& query = entry->second;
  if (added) {
    query = {.need = need, .domains = tree.below(TopologyTree::kRoot, level)};
    query.memos.resize(query.domains.front() + (of_nodes ? 0 : query.domains.size()));
    query.bounds.resize(of_nodes ? 0 : query.domains.size());
  }
  return best_below(capacity, query, TopologyTree::kRoot);
}

// A branch-and-bound search over the memos of the query for one pod on one node.
class BestDomainCache::NodeSearch {
 public:
  NodeSearch(const DomainCapacity& capacity, const Query& query, const NodeSurcharges& surcharges)
      : capacity_(capacity), tree_(capacity.tree()), query_(query), surcharges_(surcharges) {}

  DomainId run(int64_t& steps) {
    for (const NodeId node : surcharges_.exceptions) {
      if (const DomainId leaf = tree_.leaf_of(node); leaf != kNone && capacity_[leaf].pods > 0)
        consider(leaf);
    }
    visit(TopologyTree::kRoot);
    steps += considered_;
    return best_;
  }

 private:
  void visit(DomainId domain) {
    if (capacity_[domain].pods == 0) return;
    const DomainId favorite = tree_.is_node(domain) ? domain : query_.memos[domain].best;
    if (!wins(favorite, surcharges_.least)) return;
    consider(favorite);
    if (domain == favorite || !wins(favorite, surcharges_.least)) return;
    for (const DomainId child : tree_.children(domain)) visit(child);
  }

  void consider(DomainId leaf) {
    ++considered_;
    const std::optional<NodeSurcharge> surcharge = surcharges_.of(tree_.node_at(leaf));
    if (!surcharge || !wins(leaf, *surcharge)) return;
    best_ = leaf;
    best_total_ = total(leaf, *surcharge);
  }

  NodeSurcharge total(DomainId leaf, NodeSurcharge surcharge) const {
    return {capacity_[leaf].penalty + surcharge.penalty, surcharge.rank};
  }

  bool wins(DomainId leaf, NodeSurcharge surcharge) const {
    if (best_ == kNone) return true;
    const std::strong_ordering order = total(leaf, surcharge) <=> best_total_;
    return std::is_neq(order) ? std::is_lt(order) : capacity_.scores_better(leaf, best_);
  }

  const DomainCapacity& capacity_;
  const TopologyTree& tree_;
  const Query& query_;
  const NodeSurcharges& surcharges_;
  DomainId best_ = kNone;
  NodeSurcharge best_total_;
  int64_t considered_ = 0;
};

DomainId BestDomainCache::best_node(const DomainCapacity& capacity,
                                    const NodeSurcharges& surcharges, int64_t& steps) {
  const int level = capacity.tree().node_level();
  if (best(capacity, level, 1) == kNone) return kNone;
  return NodeSearch(capacity, queries_.at({level, 1}), surcharges).run(steps);
}

DomainId BestDomainCache::best_below(const DomainCapacity& capacity, Query& query,
                                     DomainId domain) {
  const TopologyTree& tree = capacity.tree();
  if (capacity[domain].pods < query.need) return kNone;
  Memo& memo = query.memos[domain];
  if (memo.stamp == tree.stamp(domain)) return memo.best;

  memo = {.stamp = tree.stamp(domain)};
  if (domain >= query.domains.front()) {
    query.bounds[domain - query.domains.front()] = cost_bound(capacity, {}, domain, query.need);
    return memo.best = domain;
  }
  const DomainRange children = tree.children(domain);
  if (tree.is_node(children.front()))
    return memo.best = best_sibling(capacity, children, query.need);
  for (const DomainId child : children) {
    const DomainId best_of_child = best_below(capacity, query, child);
    if (best_of_child != kNone &&
        (memo.best == kNone || beats(capacity, query, best_of_child, memo.best))) {
      memo.best = best_of_child;
    }
  }
  return memo.best;
}

bool BestDomainCache::beats(const DomainCapacity& capacity, const Query& query, DomainId left,
                            DomainId right) {
  const DomainId first = query.domains.front();
  const std::strong_ordering order =
      query.bounds.empty() ? capacity[left].penalty <=> capacity[right].penalty
                           : query.bounds[left - first] <=> query.bounds[right - first];
  return std::is_neq(order) ? std::is_lt(order) : capacity.scores_better(left, right);
}

}  // namespace muster::engine
