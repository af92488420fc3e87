#pragma once

#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/pending/scheduling_queue.h"

namespace muster::engine {

// Who may be given a reservation.
struct CandidateFilter {
  Time now;
  int64_t priority_threshold;  // its priority must be above this
  absl::FunctionRef<bool(WorkloadId)> has_reservation;
  absl::FunctionRef<bool(const EquivalenceClass&)> accepts_class;
  absl::FunctionRef<bool(const EquivalenceClass&, const QueueEntry&)> accepts_entry;
};

// At most one from each line that has been refused, the most deserving first. The queues take
// turns, so that no backlog has all the reservations. Within a queue they go by priority, and then
// by urgency: the time waited over the time asked for, times the number of pods to the power
// of 1.5. `steps` grows by the work done.
std::vector<WorkloadId> reservation_candidates(const SchedulingQueue& queue,
                                               const CandidateFilter& entry, int64_t& steps);

}  // namespace muster::engine
