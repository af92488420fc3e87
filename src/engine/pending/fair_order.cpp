#include "engine/pending/fair_order.h"

#include <algorithm>
#include <utility>

namespace muster::engine {

bool SortKey::operator>(const SortKey& other) const {
  if (entry.is_new != other.entry.is_new) return entry.is_new;
  // A level that is missing borrows nothing.
  for (size_t depth = 0; depth < std::max(levels.size(), other.levels.size()); ++depth) {
    const Level mine = depth < levels.size() ? levels[depth] : Level{};
    const Level theirs = depth < other.levels.size() ? other.levels[depth] : Level{};
    if (mine != theirs) return mine > theirs;
  }
  if (past_usage != other.past_usage) return past_usage > other.past_usage;
  // Work with no queue borrows all that it takes.
  const bool are_equals =
      entry.is_increment == other.entry.is_increment && entry.priority == other.entry.priority;
  return are_equals && is_queued != other.is_queued ? other.is_queued : other.entry < entry;
}

void OrderNode::activate() {
  if (!parent || std::exchange(is_active, true)) return;
  parent->unkeyed.push_back(this);
  parent->activate();
  for (const OrderNode* branch = parent; branch->parent; branch = branch->parent)
    branch->parent->invalidate();
}

void OrderNode::invalidate() {
  for (const SortKey& claim : keys) unkeyed.push_back(claim.node);
  keys.clear();
}

void OrderNode::invalidate_all() {
  invalidate();
  for (OrderNode* one : unkeyed) one->invalidate_all();
}

const SortKey* OrderNode::best(KeyOf weigh) {
  const auto enter = [&](OrderNode& one) {
    std::optional<SortKey> claim = weigh(one);
    one.is_active = claim.has_value();
    if (!claim) return false;
    claim->node = &one;
    keys.push_back(std::move(*claim));
    std::ranges::push_heap(keys, std::greater());
    return true;
  };
  for (OrderNode* one : unkeyed) enter(*one);
  unkeyed.clear();
  while (!keys.empty()) {
    std::ranges::pop_heap(keys, std::greater());
    OrderNode& top = *keys.back().node;
    keys.pop_back();
    if (enter(top) && keys.front().node == &top) return &keys.front();
  }
  return nullptr;
}

}  // namespace muster::engine
