#include "engine/cycle/brake_tracker.h"

#include <utility>

namespace muster::engine {

void BrakeTracker::set(const Pauses& pauses, const Brake::EvictionsByMinute& evictions,
                       Brake::Quarantine quarantine, Time now) {
  const Pauses before = brake_.pauses();
  std::erase_if(quarantine, [&](const auto& entry) { return entry.second <= now; });
  const bool quarantine_differs = quarantine != brake_.quarantine();
  brake_.set(pauses, evictions, std::move(quarantine));
  if (before.admissions != pauses.admissions || quarantine_differs) mark_all_dirty();
  if (before != pauses) reconsider_evictions();
}

void BrakeTracker::expire(Time now, Decisions& decisions) {
  if (brake_.expire_quarantine(now)) mark_all_dirty();
  if (brake_.expire_evictions(now)) reconsider_evictions();
  decisions.brake_changed = std::exchange(has_changed_, false);
}

void BrakeTracker::mark_all_dirty() {
  for (const WorkloadId id : workloads_.sorted_ids()) workloads_.mark_dirty(id);
}

void BrakeTracker::reconsider_evictions() {
  reconciler_.retry_deferred_evictions();
  cluster_.on_policy_changed();
  has_changed_ = true;
}

}  // namespace muster::engine
