#pragma once

#include "engine/reservations/reservation_mask.h"
#include "engine/scheduling_context.h"

namespace muster::engine {

// Which reservations a workload must leave alone, if it starts now with these charges. It tries to
// do without the nodes of all of them; then of those that it neither outranks nor could be evicted
// by; and last, if it has agreed to be evicted, only of those that are about to fall due.
class BackfillPolicy {
 public:
  enum class BackfillMode { AvoidAll, PassOutranked, Guest };

  BackfillPolicy(const SchedulingContext& context, const Workload& workload, const Charges& charges,
                 const PlanningWindow& window)
      : context_(context), workload_(workload), charges_(charges), window_(window) {}

  ProtectedReservations protected_reservations(BackfillMode mode) const;
  // Those of them whose quota it must leave alone, and not only their nodes.
  ProtectedReservations with_protected_quota(ProtectedReservations reservations) const;
  // Whether it goes ahead of a reservation only because its limit ends in time.
  bool backfills(const Placement& placement) const;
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

// The first that has one of the placement's nodes, or may contend for its domains; null if there is
// none.
const Reservation* first_touched(const ProtectedReservations& reservations,
                                 const Placement& placement);

}  // namespace muster::engine
