#include "engine/fit/node_removal.h"

#include <algorithm>

#include "model/removal_taints.h"

namespace muster::engine {

Slot block_for_removal(NodeId node) {
  Slot slot = block_node(node);
  slot.marks_removal = true;
  return slot;
}

bool is_being_removed(const Ledger& ledger, const NodeRules& rules, NodeId node) {
  const auto forbids = [&](const Taint& taint) {
    return marks_node_for_removal(taint) && !rules.tolerates(taint);
  };
  const auto is_removal_block = [&](SlotId slot) { return ledger.slot(slot).marks_removal; };
  const bool may_be_blocked = ledger.free_resources().free(kPods, node) < 0;
  return std::ranges::any_of(ledger.node(node).taints, forbids) ||
         (may_be_blocked && std::ranges::any_of(ledger.slots_on(node), is_removal_block));
}

}  // namespace muster::engine
