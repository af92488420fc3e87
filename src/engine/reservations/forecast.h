#pragma once

#include <absl/container/flat_hash_map.h>

#include "engine/reservations/reservations.h"

namespace muster::engine {

struct Forecast {
  absl::flat_hash_map<WorkloadId, StartEstimate> estimates = {};
  int64_t steps = 0;
};

// Plays the waiting work forward from end to end, in order of priority and age, around the
// reservations that stand. It supposes that nothing arrives and that nothing is preempted.
Forecast forecast(const SchedulingContext& context, const SchedulingQueue& queue,
                  std::span<const Reservation> reservations, Time now);

}  // namespace muster::engine
