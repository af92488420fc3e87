#pragma once

#include "engine/ledger/ledger.h"

// Nodes that are about to be removed. Topology spread constraints ignore such a node: it would be
// the emptiest domain, and the skew would then keep its evicted pods off every other node.
namespace muster::engine {

// A slot that blocks the node and marks it as being removed, for use in a Transaction.
Slot block_for_removal(NodeId node);

// Whether the node has such a slot, or an autoscaler's removal taint that `rules` does not
// tolerate.
bool is_being_removed(const Ledger& ledger, const NodeRules& rules, NodeId node);

}  // namespace muster::engine
