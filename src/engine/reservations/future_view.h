#pragma once

#include <deque>
#include <vector>

#include "engine/ledger/ledger.h"
#include "engine/quota/quota_tracker.h"
#include "engine/reservations/reservation.h"

namespace muster::engine {

// Shows the Ledger and the QuotaTracker as they are expected to be at a later time, by removing
// everything that ends by then. Guests are removed from the start. Everything is restored on
// destruction.
class FutureView {
 public:
  FutureView(Ledger& ledger, QuotaTracker& quota_tracker, Time now);
  FutureView(const FutureView&) = delete;
  FutureView& operator=(const FutureView&) = delete;
  ~FutureView();

  // Moves the view forwards or backwards.
  void go_to(Time time);
  Time time() const { return time_; }
  // The first expected end after `time`, or kNever. `time` must not be before the view's own.
  Time end_after(Time time) const;

  // Adds a workload that starts at the view's time. The view cannot be moved back afterwards.
  void occupy(std::span<const ReservedSlot> slots, const Charges& charges, Time end);
  // The same, but also counts the workload against its usage limits and ResourceQuotas.
  void occupy(std::span<const ReservedSlot> slots, QuotaUsage usage);

  int64_t steps() const { return steps_; }

 private:
  void release_slots(Time after, Time until);

  Ledger& ledger_;
  QuotaTracker& quota_tracker_;
  Time time_;
  Transaction transaction_;
  std::vector<Time> released_;  // the end of each released slot, ascending
  std::vector<const QuotaUsage*> returned_;
  std::deque<QuotaUsage> added_;
  int64_t steps_ = 0;
};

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
