#pragma once

#include <absl/container/flat_hash_map.h>

#include "engine/reservations/reservations.h"

namespace muster::engine {

struct Forecast {
  absl::flat_hash_map<WorkloadId, StartEstimate> estimates = {};
  int64_t steps = 0;
};

// Estimates start times by simulating the pending workloads from one expected end to the next, in
// order of priority and age, around the existing reservations. It assumes that nothing arrives and
// that nothing is preempted.
Forecast forecast(const SchedulingContext& context, const SchedulingQueue& queue,
                  std::span<const Reservation> reservations, Time now);

}  // namespace muster::engine
