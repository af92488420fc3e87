#include "engine/placement/domain_candidates.h"

#include <algorithm>

namespace muster::engine {
namespace {

constexpr size_t kMaxCachedQueries = 32;

// Siblings have the same ancestors, so their own cells decide between them.
DomainId best_node(const DomainCapacity& capacity, DomainRange siblings, int32_t need) {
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
  if (tree.is_node(children.front())) return memo.best = best_node(capacity, children, query.need);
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
