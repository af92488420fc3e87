#pragma once

#include <deque>
#include <vector>

#include "engine/ledger/ledger.h"
#include "engine/quota/quota_tracker.h"
#include "engine/reservations/reservation.h"

namespace muster::engine {

// Shows the ledger and the treasury as they are expected to be at a later time, by taking out all
// that ends by then. Work that goes at will is out from the start. All is put back when it ends.
class FutureView {
 public:
  FutureView(Ledger& ledger, QuotaTracker& quota_tracker, Time now);
  FutureView(const FutureView&) = delete;
  FutureView& operator=(const FutureView&) = delete;
  ~FutureView();

  // Forwards or back.
  void go_to(Time time);
  Time time() const { return time_; }
  // The first end after that time, or kNever. It must be no earlier than the sweep's own.
  Time end_after(Time time) const;

  // Supposes that work starts at the sweep's time. There is no going back from there.
  void occupy(std::span<const ReservedSlot> slots, const Charges& charges, Time end);
  // Supposes that it keeps that much of its tabs and caps too.
  void occupy(std::span<const ReservedSlot> slots, QuotaUsage usage);

  int64_t steps() const { return steps_; }

 private:
  void release_slots(Time after, Time until);

  Ledger& ledger_;
  QuotaTracker& quota_tracker_;
  Time time_;
  Transaction transaction_;
  std::vector<Time> released_;  // the end of each slot, in order
  std::vector<const QuotaUsage*> returned_;
  std::deque<QuotaUsage> added_;
  int64_t steps_ = 0;
};

// Takes the work that has no known end off nodes, those with the least of it first.
class EmptyNodesView {
 public:
  // What has a known end must have been swept away.
  EmptyNodesView(Ledger& ledger, absl::FunctionRef<bool(const Slot&)> stays);
  explicit EmptyNodesView(Ledger& ledger)
      : EmptyNodesView(ledger, [](const Slot&) { return false; }) {}

  size_t nodes() const { return order_.size(); }
  // Leaves just this many nodes empty of all but what is permanent, or stays.
  void clear(size_t nodes);
  // How many pods have to leave these nodes.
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
