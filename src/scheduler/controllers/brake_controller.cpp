#include "scheduler/controllers/brake_controller.h"

#include <algorithm>

namespace muster::controllers {

bool BrakeController::is_stored_state_stale() const {
  const dialects::BrakeObject& stored = cache_.controller_objects().brake;
  const engine::Brake& brake = engine_.brake();
  return !stored.is_newer && (stored.in_force != brake.pauses() ||
                              !std::ranges::includes(stored.evicted, brake.evictions_by_minute()));
}

Write BrakeController::save(dialects::BrakeObject brake) const {
  brake.in_force = engine_.brake().pauses();
  brake.evicted = engine_.brake().evictions_by_minute();
  return {dialects::SaveBrake{{settings_.own_namespace, std::string(dialects::kBrakeName)},
                              std::move(brake)}};
}

std::optional<Write> BrakeController::next_write(Time now) {
  if (next_deadline() > now || !sync_timer_.take_due(now)) return std::nullopt;
  return save(cache_.controller_objects().brake);
}

void BrakeController::on_outcome(const Write& /*write*/, const Outcome& outcome, Time now) {
  constexpr Duration kPauseAfterSave = std::chrono::seconds(1);
  constexpr Duration kPauseAfterFailure = std::chrono::seconds(5);
  sync_timer_.request_at(
      now + (outcome.kind == Outcome::Kind::Done ? kPauseAfterSave : kPauseAfterFailure));
}

std::optional<Write> BrakeController::record_crash(Time now) const {
  const cache::WorkloadEntry* culprit = cache_.workload(engine_.current_workload());
  dialects::BrakeObject brake = cache_.controller_objects().brake;
  if (!culprit || brake.is_newer) return std::nullopt;
  std::erase_if(brake.crashes, [&](const auto& entry) {
    return entry.second.count == 1 && entry.second.last + std::chrono::days(1) < now;
  });
  dialects::BrakeObject::Crashes& crashes = brake.crashes[culprit->key->namespaced_name()];
  crashes = {crashes.count + 1, now};
  return save(std::move(brake));
}

}  // namespace muster::controllers
