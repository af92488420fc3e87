#pragma once

#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/ledger/ledger.h"

namespace muster::engine {

// Rearranges the GPU shares of one gang among the cards of a node. Allocated one at a time, shares
// of different sizes may leave no card for the last pod, although another arrangement fits them
// all.
class SharePacker {
 public:
  explicit SharePacker(Ledger& ledger) : ledger_(ledger) {}

  // Whether a pod that finds no card on the node would have one after a rearrangement.
  bool could_add(NodeId node, const PodShape& shape);
  // Records a slot that was just added to the ledger, and rearranges the shares if it got no card.
  void add(SlotId id);
  // Call this before the slot that was last added on the node is removed.
  void remove_last(NodeId node) { slots_[node].pop_back(); }

 private:
  // Chooses cards for the gang's shares on the node, followed by `more` if it is given. The result
  // is empty if they do not fit.
  std::vector<DeviceAllocations> arrange(NodeId node, const DeviceRequest* more);
  std::vector<SlotId> shares_on(NodeId node);

  Ledger& ledger_;
  absl::flat_hash_map<NodeId, std::vector<SlotId>> slots_;
};

}  // namespace muster::engine
