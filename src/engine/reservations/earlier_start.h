#pragma once

#include <cstdint>
#include <span>

#include "engine/ledger/node_set.h"
#include "engine/reservations/protected_reservations.h"
#include "engine/scheduling_context.h"

namespace muster::engine {

// Cheap tests of whether a workload could start before its reservation. The search for an earlier
// start plays the whole cluster forward, and few ends can help any one reservation. Each test errs
// towards yes.
class EarlierStart {
 public:
  // The ledger and the quotas must show the present, without guests.
  EarlierStart(const SchedulingContext& context, const WorkloadInfo& workload,
               const Reservation& reservation, std::span<const Reservation> ahead, Time now);

  bool may_have_quota() const;
  // Whether one of these nodes could be part of an earlier start.
  bool may_use_any(const NodeSet& nodes);

  int64_t steps() const { return steps_; }

 private:
  const SchedulingContext& context_;
  const WorkloadInfo& workload_;
  Time now_;
  Time latest_;                   // the last moment before the reservation's start
  ProtectedReservations in_way_;  // the reservations ahead that every earlier run would overlap
  int64_t steps_ = 0;
};

}  // namespace muster::engine
