#pragma once

#include <deque>
#include <vector>

#include "engine/ledger/ledger.h"
#include "engine/ledger/transaction.h"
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

  int64_t steps() const { return kStepsPerChange * changes_; }

 private:
  static constexpr int64_t kStepsPerChange = 2;

  void release_slots(Time after, Time until);

  Ledger& ledger_;
  QuotaTracker& quota_tracker_;
  Time time_;
  Transaction transaction_;
  std::vector<Time> released_;  // the end of each released slot, ascending
  std::deque<QuotaUsage> added_;
  int64_t changes_ = 0;
};

// Looks ahead on one node alone: releases its slots that end after `after`, and by `until`.
void release_ending(const Ledger& ledger, NodeId node, Time after, Time until,
                    Transaction& transaction);

}  // namespace muster::engine
