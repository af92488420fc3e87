#include "engine/fit/node_removal.h"

#include <algorithm>

#include "model/removal_taints.h"

namespace muster::engine {
namespace {

// This profile equals that of `block_node`, and is told apart by its address.
const ProfileRef& removal_profile() {
  static const ProfileRef profile = std::make_shared<PodProfile>(*block_node(kNone).profile);
  return profile;
}

}  // namespace

Slot block_for_removal(NodeId node) {
  Slot slot = block_node(node);
  slot.profile = removal_profile();
  return slot;
}

bool is_being_removed(const Ledger& ledger, const NodeRules& rules, NodeId node) {
  const auto forbids = [&](const Taint& taint) {
    return marks_node_for_removal(taint) && !rules.tolerates(taint);
  };
  const auto is_removal_block = [&](SlotId slot) {
    return ledger.slot(slot).profile == removal_profile();
  };
  const bool may_be_blocked = ledger.free_resources().free(kPods, node) < 0;
  return std::ranges::any_of(ledger.node(node).taints, forbids) ||
         (may_be_blocked && std::ranges::any_of(ledger.slots_on(node), is_removal_block));
}

}  // namespace muster::engine
