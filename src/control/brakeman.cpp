#include "control/brakeman.h"

#include <algorithm>

namespace muster::control {

bool Brakeman::is_behind() const {
  const dialects::BrakeObject& stored = cache_.shelf().brake;
  const engine::Brake& brake = engine_.brake();
  return !stored.is_newer && (stored.in_force != brake.pauses() ||
                              !std::ranges::includes(stored.evicted, brake.tolls()));
}

Write Brakeman::save(dialects::BrakeObject brake) const {
  brake.in_force = engine_.brake().pauses();
  brake.evicted = engine_.brake().tolls();
  return {Manage{{settings_.own_namespace, std::string(dialects::kBrakeName)},
                 Manage::Verb::Apply,
                 "v1",
                 "configmaps",
                 dialects::encode_brake(brake)}};
}

std::optional<Write> Brakeman::next(Time now) {
  if (wake() > now) return std::nullopt;
  allowed_at_ = kNever;
  return save(cache_.shelf().brake);
}

void Brakeman::finished(const Write& /*write*/, const Outcome& outcome, Time now) {
  allowed_at_ = now + std::chrono::seconds(outcome.kind == Outcome::Kind::Done ? 1 : 5);
}

std::optional<Write> Brakeman::blame(Time now) const {
  const assembly::Assembly* culprit = cache_.assembly(engine_.focus());
  dialects::BrakeObject brake = cache_.shelf().brake;
  if (!culprit || brake.is_newer) return std::nullopt;
  std::erase_if(brake.crashes, [&](const auto& entry) {
    return entry.second.count == 1 && entry.second.last + std::chrono::days(1) < now;
  });
  dialects::BrakeObject::Crashes& crashes = brake.crashes[culprit->identity->key()];
  crashes = {crashes.count + 1, now};
  return save(std::move(brake));
}

}  // namespace muster::control
