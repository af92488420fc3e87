#include "engine/pending/order_node.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace muster::engine {

bool SortKey::operator>(const SortKey& other) const {
  if (entry.is_new != other.entry.is_new) return entry.is_new;
  // A missing level counts as one that borrows nothing.
  for (size_t depth = 0; depth < std::max(levels.size(), other.levels.size()); ++depth) {
    const Level mine = depth < levels.size() ? levels[depth] : Level{};
    const Level theirs = depth < other.levels.size() ? other.levels[depth] : Level{};
    if (mine != theirs) return mine > theirs;
  }
  if (past_usage != other.past_usage) return past_usage > other.past_usage;
  // Among equals, work without a queue goes last, since it borrows all that it takes.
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
  for (const SortKey& key : keys) unkeyed.push_back(key.node);
  keys.clear();
}

void OrderNode::invalidate_all() {
  invalidate();
  for (OrderNode* child : unkeyed) child->invalidate_all();
}

const SortKey* OrderNode::best(KeyOf key_of) {
  const auto push = [&](OrderNode& child) {
    std::optional<SortKey> key = key_of(child);
    child.is_active = key.has_value();
    if (!key) return false;
    key->node = &child;
    keys.push_back(std::move(*key));
    std::ranges::push_heap(keys, std::greater());
    return true;
  };
  for (OrderNode* child : unkeyed) push(*child);
  unkeyed.clear();
  while (!keys.empty()) {
    std::ranges::pop_heap(keys, std::greater());
    OrderNode& top = *keys.back().node;
    keys.pop_back();
    if (push(top) && keys.front().node == &top) return &keys.front();
  }
  return nullptr;
}

}  // namespace muster::engine
