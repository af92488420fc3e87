#include "engine/reservations/reservation_depth.h"

#include <algorithm>

#include "engine/pending/scheduling_queue.h"

namespace muster::engine {
namespace {

// Both are multiples of `ReservationSettings::after`. Single pods wait far longer, or they would
// soon take all the extra reservations from the gangs.
constexpr int kWaitsUntilGangStarves = 48;
constexpr int kWaitsUntilPodStarves = 1008;

}  // namespace

Time ReservationDepth::starves_at(const EquivalenceClass& equivalence_class,
                                  const QueueEntry& entry) const {
  if (!settings_.after) return kNever;
  return entry.created + *settings_.after * (equivalence_class.pods > 1 ? kWaitsUntilGangStarves
                                                                        : kWaitsUntilPodStarves);
}

bool ReservationDepth::is_starved(const WorkloadInfo& workload) const {
  return starves_at(workload.queue_handle->equivalence_class(),
                    workload.queue_handle->position.entry) <= now_;
}

bool ReservationDepth::has_room_for(const WorkloadInfo& workload) const {
  return std::ssize(priorities_) < settings_.depth + (is_starved(workload) ? kMoreForStarved : 0);
}

int64_t ReservationDepth::threshold_at(int depth) const {
  return std::ssize(priorities_) < depth ? INT64_MIN : priorities_[depth - 1];
}

Time ReservationDepth::open_at(const EquivalenceClass& equivalence_class,
                               const QueueEntry& entry) const {
  if (equivalence_class.priority > ordinary_threshold())
    return std::min(entry.due, settings_.after ? entry.created + *settings_.after : kNever);
  return equivalence_class.priority > starved_threshold() ? starves_at(equivalence_class, entry)
                                                          : kNever;
}

}  // namespace muster::engine
