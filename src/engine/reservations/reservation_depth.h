#pragma once

#include <absl/container/inlined_vector.h>

#include "engine/pending/class_queue.h"
#include "engine/workload_store.h"
#include "model/settings/reservations.h"

namespace muster::engine {

// Limits how many reservations may exist, since each keeps capacity idle. Workloads that have
// waited very long are *starved* and may exceed the limit a little, or they would be passed for as
// long as it is reached.
class ReservationDepth {
 public:
  ReservationDepth(const ReservationSettings& settings, Time now)
      : settings_(settings), now_(now) {}

  bool is_starved(const WorkloadInfo& workload) const;
  bool has_room_for(const WorkloadInfo& workload) const;
  // Counts a reservation. Call this in order of priority, highest first.
  void add(const WorkloadInfo& workload) { priorities_.push_back(workload.spec.priority); }

  // The priority that a workload must exceed to get a reservation; INT64_MIN while the limit is not
  // reached.
  int64_t ordinary_threshold() const { return threshold_at(settings_.depth); }
  int64_t starved_threshold() const { return threshold_at(settings_.depth + kMoreForStarved); }
  // When the entry will have waited long enough for a reservation that its priority allows, or
  // kNever.
  Time open_at(const EquivalenceClass& equivalence_class, const QueueEntry& entry) const;

 private:
  static constexpr int kMoreForStarved = 6;

  int64_t threshold_at(int depth) const;
  Time starves_at(const EquivalenceClass& equivalence_class, const QueueEntry& entry) const;

  const ReservationSettings& settings_;
  Time now_;
  absl::InlinedVector<int32_t, 8> priorities_;
};

}  // namespace muster::engine
