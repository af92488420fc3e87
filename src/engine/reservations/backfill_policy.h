#pragma once

#include "engine/reservations/protected_reservations.h"
#include "engine/reservations/reservation_mask.h"
#include "engine/scheduling_context.h"

namespace muster::engine {

// Decides which reservations a workload must not delay, if it starts at the window's start with
// these charges. The caller tries the modes in order.
class BackfillPolicy {
 public:
  enum class BackfillMode {
    AvoidAll,  // every reservation that overlaps the workload's run is protected
    // The workload may delay a reservation that it outranks, that it has its turn before, or whose
    // holder could evict it.
    PassOutranked,
    // If it has agreed to be evicted, it may also delay any reservation that is not about to start.
    Guest,
  };

  BackfillPolicy(const SchedulingContext& context, const Workload& workload, const Charges& charges,
                 const PlanningWindow& window)
      : context_(context), workload_(workload), charges_(charges), window_(window) {}

  ProtectedReservations protected_reservations(BackfillMode mode) const;
  // Filters the reservations down to those whose quota the workload must leave free, as well as
  // their nodes.
  ProtectedReservations with_protected_quota(ProtectedReservations reservations) const;
  // Whether the workload starts ahead of a reservation only because its time limit ends soon
  // enough.
  bool backfills(const Placement& placement) const;
  // Whether the workload would go before the reservation's holder in the queue.
  bool outranks(const Reservation& reservation) const;

 private:
  bool may_be_guest_of(const Reservation& reservation) const;
  bool has_its_turn_before(const Reservation& reservation) const;
  bool must_borrow_now(const Reservation& reservation) const;
  bool could_be_reclaimed_by(const Reservation& reservation) const;
  QueueId queue_of(const Charges& charges) const;

  const SchedulingContext& context_;
  const Workload& workload_;
  const Charges& charges_;
  const PlanningWindow& window_;
};

}  // namespace muster::engine
