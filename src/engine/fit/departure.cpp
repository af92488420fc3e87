#include "engine/fit/departure.h"

#include <algorithm>

#include "model/departure.h"

namespace muster::engine {
namespace {

// Only its address tells it from that of any other seal.
const ProfileRef& departure_profile() {
  static const ProfileRef profile = std::make_shared<PodProfile>(*seal(kNone).profile);
  return profile;
}

}  // namespace

Slot departure(NodeId node) {
  Slot slot = seal(node);
  slot.profile = departure_profile();
  return slot;
}

bool is_departing(const Ledger& ledger, const NodeRules& rules, NodeId node) {
  const auto bars = [&](const Taint& taint) {
    return means_departure(taint) && !rules.tolerates(taint);
  };
  const auto is_departure = [&](SlotId slot) {
    return ledger.slot(slot).profile == departure_profile();
  };
  const bool may_be_sealed = ledger.columns().free(kPods, node) < 0;
  return std::ranges::any_of(ledger.node(node).taints, bars) ||
         (may_be_sealed && std::ranges::any_of(ledger.slots_on(node), is_departure));
}

}  // namespace muster::engine
