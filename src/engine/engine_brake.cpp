// How the engine heeds its brake.
#include <algorithm>

#include "engine/engine.h"
#include "engine/parts.h"

namespace muster::engine {

void Engine::set_brake(const Pauses& pauses, const Brake::EvictionsByMinute& evictions,
                       Brake::Quarantine quarantine) {
  const Pauses before = brake_.pauses();
  std::erase_if(quarantine, [&](const auto& ban) { return ban.second <= now_; });
  const bool bans_differ = quarantine != brake_.quarantine();
  brake_.set(pauses, evictions, std::move(quarantine));
  if (before.admissions != pauses.admissions || bans_differ) review_all();
  if (before != pauses) reconsider_evictions();
}

void Engine::follow_brake(Time now, Decisions& decisions) {
  if (brake_.expire_quarantine(now)) review_all();
  if (brake_.expire_evictions(now)) reconsider_evictions();
  decisions.brake_changed = std::exchange(brake_moved_, false);
}

void Engine::review_all() {
  std::vector<WorkloadId> all;
  all.reserve(parts_->workloads.all.size());
  for (const auto& [id, workload] : parts_->workloads.all) all.push_back(id);
  std::ranges::sort(all);
  for (const WorkloadId id : all) schedule_review(id);
}

void Engine::reconsider_evictions() {
  for (const WorkloadId id : std::exchange(reprieved_, {})) schedule_review(id);
  brake_moved_ = cluster_changed_ = true;
  ++freed_slots_;
}

bool Engine::try_to_evict(WorkloadInfo& workload, Eviction eviction, Time now,
                          Decisions& decisions) {
  const Amount eviction_cost = parts_->workloads.eviction_cost(workload);
  if (!brake_.allows_eviction(eviction_cost)) return false;
  brake_.count_eviction(eviction_cost, now);
  evict(workload, std::move(eviction), now, decisions);
  return true;
}

Amount Engine::eviction_cost(WorkloadId id) const {
  const WorkloadInfo* workload = parts_->workloads.find(id);
  return workload ? parts_->workloads.eviction_cost(*workload) : 0;
}

Amount Engine::eviction_cost(std::span<const PodId> pods) const {
  AcceleratorCount count;
  for (const PodId pod : pods) {
    if (const Slot* slot = parts_->workloads.slot_of(pod)) count.add(slot->shape());
  }
  return count.thousandths();
}

// Work that has room, or for which others have been evicted, is let through a pause.
const Blocker* Engine::brake_on(const WorkloadInfo& workload, const Progress& progress) const {
  static const Blocker paused{Blocker::Kind::Held, "waits while admissions are paused"};
  static const Blocker banned{Blocker::Kind::Held,
                              "is set aside, as Muster crashed while it weighed this workload"};
  if (!brake_.quarantine().empty() && brake_.quarantine().contains(workload.spec.name))
    return &banned;
  const bool is_under_way =
      progress.started + progress.planned > 0 || workload.admission || workload.preemption;
  return brake_.pauses().admissions && !is_under_way ? &paused : nullptr;
}

}  // namespace muster::engine
