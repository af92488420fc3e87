#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/ledger/transaction.h"
#include "engine/reservations/reservation.h"

namespace muster::engine {

// Removes work that has no known end from nodes, starting with the nodes that have the least of it.
// Everything is restored on destruction.
class EmptyNodesView {
 public:
  // A FutureView must already have removed the work that has a known end.
  EmptyNodesView(Ledger& ledger, absl::FunctionRef<bool(const Slot&)> stays);
  explicit EmptyNodesView(Ledger& ledger)
      : EmptyNodesView(ledger, [](const Slot&) { return false; }) {}

  size_t nodes() const { return order_.size(); }
  // Makes exactly this many nodes empty, apart from permanent slots and those that stay.
  void clear(size_t nodes);
  // How many pods have to leave the nodes of these slots.
  size_t pods_on(std::span<const ReservedSlot> slots) const;
  int64_t steps() const { return steps_; }

 private:
  Transaction transaction_;
  std::vector<std::vector<SlotId>> leaving_;  // by node
  std::vector<NodeId> order_;
  size_t cleared_ = 0;
  int64_t steps_ = 0;
};

}  // namespace muster::engine
