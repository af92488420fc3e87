#pragma once

#include <vector>

#include "engine/ledger/ledger.h"

namespace muster::engine {

// Tries changes on the ledger itself, and undoes all of them when it is destroyed.
class Transaction {
 public:
  explicit Transaction(Ledger& ledger) : ledger_(ledger) {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  SlotId add(Slot slot);
  // Takes a slot off its node. The slot keeps its id.
  void release(SlotId id);
  // Undoes the release of one slot, which need not be the last step.
  void restore(SlotId id);
  void undo_last();

 private:
  struct Step {
    SlotId slot;
    NodeId released_from;  // kNone if the step added the slot
  };

  Ledger& ledger_;
  std::vector<Step> steps_;
};

}  // namespace muster::engine
