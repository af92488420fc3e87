#pragma once

#include <absl/functional/function_ref.h>

#include "engine/ledger/ledger.h"
#include "engine/ledger/transaction.h"
#include "engine/reservations/protected_reservations.h"
#include "engine/reservations/reservation.h"
#include "engine/reservations/reserved_devices.h"

namespace muster::engine {

// Hides reserved capacity. While the mask exists, the ledger shows only what the reservations can
// spare from `start` on, so the placer needs no notion of time. On each reserved node the mask adds
// a slot for the most that the reservations need, at any of their starts, beyond what will have
// ended there by then.
class ReservationMask {
 public:
  // Nodes for which `matters` is false are not masked, unless the reservation has an exclusive
  // topology and so claims their whole domain.
  ReservationMask(Ledger& ledger, const ProtectedReservations& reservations, Time start,
                  absl::FunctionRef<bool(NodeId)> matters);
  ReservationMask(Ledger& ledger, const ProtectedReservations& reservations, Time start)
      : ReservationMask(ledger, reservations, start, [](NodeId) { return true; }) {}

  bool empty() const { return reservations_.empty(); }
  // Whether a reservation counts on the slot's capacity, so that evicting its pod frees nothing.
  bool counts_on(const Slot& slot) const;
  int64_t steps() const { return steps_; }

 private:
  struct Use {
    const ReservedSlot* slot;
    const Reservation* reservation;
  };

  void cover(NodeId node, std::span<const Use> uses);
  void reserve_at(Time time, NodeId node, std::span<const Use> uses, ReservedDevices& devices,
                  Resources& shortfall);
  Resources shortfall_at(Time time, NodeId node, std::span<const Use> uses) const;

  Ledger& ledger_;
  ProtectedReservations reservations_;
  Time start_;
  Transaction transaction_;
  int64_t steps_ = 0;
};

}  // namespace muster::engine
