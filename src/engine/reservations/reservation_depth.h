#pragma once

#include <absl/container/inlined_vector.h>

#include "engine/pending/class_queue.h"
#include "engine/workload_store.h"
#include "model/settings.h"

namespace muster::engine {

// How many more reservations may stand, and for whom. Each keeps room idle, so there are few. Work
// that has waited very long has some more, or it would be passed while those few are taken.
class ReservationDepth {
 public:
  ReservationDepth(const ReservationSettings& settings, Time now)
      : settings_(settings), now_(now) {}

  bool is_starved(const WorkloadInfo& workload) const;
  bool has_room_for(const WorkloadInfo& workload) const;
  // In order of priority, the highest first.
  void add(const WorkloadInfo& workload) { priorities_.push_back(workload.spec.priority); }

  // The priority that a newcomer must be above; the least there is while there is a vacancy.
  int64_t ordinary_threshold() const { return threshold_at(settings_.depth); }
  int64_t starved_threshold() const { return threshold_at(settings_.depth + kMoreForStarved); }
  // When the ticket will have waited long enough for a place that is open to it.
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
