#pragma once

#include "engine/ledger/ledger.h"

// Nodes that are about to be removed. Such a node is no domain of a topology spread constraint: it
// would be the emptiest, and keep the pods that have left it from every other.
namespace muster::engine {

// Seals the node, and says for the length of a trial that it is to be removed.
Slot block_for_removal(NodeId node);

// By such a slot, or by an autoscaler's taint that these rules do not tolerate.
bool is_being_removed(const Ledger& ledger, const NodeRules& rules, NodeId node);

}  // namespace muster::engine
