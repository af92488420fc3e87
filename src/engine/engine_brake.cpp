// How the engine heeds its brake.
#include <algorithm>

#include "engine/engine.h"
#include "engine/parts.h"

namespace muster::engine {

void Engine::set_brake(const Pauses& pauses, const Brake::Tolls& tolls, Brake::Bans bans) {
  const Pauses before = brake_.pauses();
  std::erase_if(bans, [&](const auto& ban) { return ban.second <= now_; });
  const bool bans_differ = bans != brake_.bans();
  brake_.set(pauses, tolls, std::move(bans));
  if (before.admissions != pauses.admissions || bans_differ) review_all();
  if (before != pauses) reconsider_evictions();
}

void Engine::follow_brake(Time now, Decisions& decisions) {
  if (brake_.expire_bans(now)) review_all();
  if (brake_.expire_tolls(now)) reconsider_evictions();
  decisions.brake_moved = std::exchange(brake_moved_, false);
}

void Engine::review_all() {
  std::vector<WorkloadId> all;
  all.reserve(parts_->works.all.size());
  for (const auto& [id, work] : parts_->works.all) all.push_back(id);
  std::ranges::sort(all);
  for (const WorkloadId id : all) schedule_review(id);
}

void Engine::reconsider_evictions() {
  for (const WorkloadId id : std::exchange(reprieved_, {})) schedule_review(id);
  brake_moved_ = cluster_changed_ = true;
  ++freed_slots_;
}

bool Engine::try_to_evict(Work& work, Eviction eviction, Time now, Decisions& decisions) {
  const Amount toll = parts_->works.thousandths_of(work);
  if (!brake_.lets_evict(toll)) return false;
  brake_.count_eviction(toll, now);
  evict(work, std::move(eviction), now, decisions);
  return true;
}

Amount Engine::thousandths_of(WorkloadId id) const {
  const Work* work = parts_->works.find(id);
  return work ? parts_->works.thousandths_of(*work) : 0;
}

Amount Engine::thousandths_of(std::span<const PodId> pods) const {
  AcceleratorCount count;
  for (const PodId pod : pods) {
    if (const Slot* slot = parts_->works.slot_of(pod)) count.add(slot->shape());
  }
  return count.thousandths();
}

// Work that has room, or for which others have been evicted, is let through a pause.
const Blocker* Engine::brake_on(const Work& work, const Progress& progress) const {
  static const Blocker paused{Blocker::Kind::Held, "waits while admissions are paused"};
  static const Blocker banned{Blocker::Kind::Held,
                              "is set aside, as Muster crashed while it weighed this workload"};
  if (!brake_.bans().empty() && brake_.bans().contains(work.spec.name)) return &banned;
  const bool is_under_way =
      progress.started + progress.planned > 0 || work.admission || work.promise;
  return brake_.pauses().admissions && !is_under_way ? &paused : nullptr;
}

}  // namespace muster::engine
