#pragma once

#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/ledger/ledger.h"

namespace muster::engine {

// Moves the shares of one gang between the cards of a node. Chosen one by one, shares of unlike
// sizes may leave no card for the last, though another arrangement has room for all.
class SharePacker {
 public:
  explicit SharePacker(Ledger& ledger) : ledger_(ledger) {}

  // Whether a pod that finds no card on the node would have one after a rearrangement.
  bool could_add(NodeId node, const PodShape& shape);
  // Takes a slot that was just added, and rearranges if it has no cards.
  void add(SlotId id);
  // The last slot that was added on the node is about to go.
  void remove_last(NodeId node) { slots_[node].pop_back(); }

 private:
  // For the gang's shares on the node, and then for `more` if there is one. Empty if they do not
  // fit.
  std::vector<DeviceAllocations> arrange(NodeId node, const DeviceRequest* more);
  std::vector<SlotId> shares_on(NodeId node);

  Ledger& ledger_;
  absl::flat_hash_map<NodeId, std::vector<SlotId>> slots_;
};

}  // namespace muster::engine
