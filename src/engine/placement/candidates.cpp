#include "engine/placement/candidates.h"

#include <algorithm>

namespace muster::engine {
namespace {

constexpr size_t kMaxContests = 32;

// Siblings differ in nothing but their own cells.
DomainId best_node(const Room& room, DomainRange siblings, int32_t need) {
  DomainId best = kNone;
  std::pair least(INT32_MAX, INT32_MAX);
  for (const DomainId leaf : siblings) {
    const Room::Cell& cell = room[leaf];
    const std::pair rank(cell.penalty, cell.score);
    if (cell.pods < need || (best != kNone && rank >= least)) continue;
    best = leaf;
    least = rank;
  }
  return best;
}

}  // namespace

std::vector<Candidate> list_candidates(const Room& room, const Footing& footing, DomainId scope,
                                       int level, int32_t need) {
  std::vector<Candidate> candidates;
  for (const DomainId domain : room.tree().below(scope, level)) {
    if (room[domain].pods < need) continue;
    candidates.push_back({domain, least_cost(room, footing, domain, need)});
  }
  std::ranges::sort(candidates, [&](const Candidate& left, const Candidate& right) {
    if (left.bound != right.bound) return left.bound < right.bound;
    return room.scores_better(left.domain, right.domain);
  });
  return candidates;
}

DomainId Ranking::best(const Room& room, int level, int32_t need) {
  const Tree& tree = room.tree();
  const bool of_nodes = level == tree.node_level();
  if (room[Tree::kRoot].pods < need || (of_nodes && room[Tree::kRoot].most < need)) return kNone;
  if (level < 0) return Tree::kRoot;

  if (contests_.size() > kMaxContests) contests_.clear();
  const auto [entry, added] = contests_.try_emplace({level, need});
  Contest& contest = entry->second;
  if (added) {
    contest = {.need = need, .entrants = tree.below(Tree::kRoot, level)};
    contest.memos.resize(contest.entrants.front() + (of_nodes ? 0 : contest.entrants.size()));
    contest.bounds.resize(of_nodes ? 0 : contest.entrants.size());
  }
  return winner(room, contest, Tree::kRoot);
}

DomainId Ranking::winner(const Room& room, Contest& contest, DomainId domain) {
  const Tree& tree = room.tree();
  if (room[domain].pods < contest.need) return kNone;
  Memo& memo = contest.memos[domain];
  if (memo.stamp == tree.stamp(domain)) return memo.best;

  memo = {.stamp = tree.stamp(domain)};
  if (domain >= contest.entrants.front()) {
    contest.bounds[domain - contest.entrants.front()] = least_cost(room, {}, domain, contest.need);
    return memo.best = domain;
  }
  const DomainRange children = tree.children(domain);
  if (tree.is_node(children.front())) return memo.best = best_node(room, children, contest.need);
  for (const DomainId child : children) {
    const DomainId rival = winner(room, contest, child);
    if (rival != kNone && (memo.best == kNone || beats(room, contest, rival, memo.best))) {
      memo.best = rival;
    }
  }
  return memo.best;
}

bool Ranking::beats(const Room& room, const Contest& contest, DomainId left, DomainId right) {
  const DomainId first = contest.entrants.front();
  const std::strong_ordering order =
      contest.bounds.empty() ? room[left].penalty <=> room[right].penalty
                             : contest.bounds[left - first] <=> contest.bounds[right - first];
  return std::is_neq(order) ? std::is_lt(order) : room.scores_better(left, right);
}

}  // namespace muster::engine
