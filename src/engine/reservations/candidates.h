#pragma once

#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/pending/scheduling_queue.h"

namespace muster::engine {

// Says which pending workloads may be given a reservation.
struct CandidateFilter {
  Time now;
  int64_t priority_threshold;  // a candidate's priority must be above this
  absl::FunctionRef<bool(WorkloadId)> has_reservation;
  absl::FunctionRef<bool(const EquivalenceClass&)> accepts_class;
  absl::FunctionRef<bool(const EquivalenceClass&, const QueueEntry&)> accepts_entry;
};

// Lists at most one workload from each inadmissible equivalence class, the best first. The queues
// take turns, so that no single backlog gets all reservations. Within a queue the order is by
// priority and then by urgency: the time waited over the time requested, times the number of pods
// to the power of 1.5. `steps` grows by the work done.
std::vector<WorkloadId> reservation_candidates(const SchedulingQueue& queue,
                                               const CandidateFilter& filter, int64_t& steps);

}  // namespace muster::engine
