#include "assembly/caps.h"

namespace muster::assembly {

bool Caps::set(const dialects::ResourceQuota& quota) {
  dialects::ResourceQuota& known = caps_[quota.metadata.space][quota.metadata.name].quota;
  const bool changed = known.hard != quota.hard || known.scopes != quota.scopes;
  known = quota;
  return changed;
}

bool Caps::remove(const dialects::Metadata& quota) {
  const bool known = caps_[quota.space].erase(quota.name) > 0;
  if (caps_[quota.space].empty()) caps_.erase(quota.space);
  changed_.emplace(quota.space, quota.name);
  return known;
}

void Caps::forget_pods(const std::string& space) {
  if (!caps_.contains(space)) return;
  for (auto& [name, cap] : caps_[space]) {
    cap.headroom = cap.quota.hard;
    changed_.emplace(space, name);
  }
}

void Caps::count(const dialects::Pod& pod, int sign) {
  const auto space = caps_.find(pod.metadata.space);
  if (space == caps_.end() || pod.ended()) return;
  for (auto& [name, cap] : space->second) {
    for (const auto& [resource, amount] : cap.quota.use_by(pod.spec))
      cap.headroom[resource] -= sign * amount;
    changed_.emplace(space->first, name);
  }
}

std::vector<CapUse> Caps::uses(const std::string& space, const dialects::PodTemplate& pods) const {
  std::vector<CapUse> uses;
  if (!caps_.contains(space)) return uses;
  for (const auto& [name, cap] : caps_.at(space))
    uses.push_back({cap.quota.metadata.key(), cap.quota.use_by(pods)});
  return uses;
}

bool Caps::have_room(const std::string& space, const dialects::PodTemplate& pod) const {
  if (!caps_.contains(space)) return true;
  for (const auto& [name, cap] : caps_.at(space)) {
    const Resources use = cap.quota.use_by(pod);
    for (const auto& [resource, left] : cap.headroom) {
      if (use[resource] > std::max<Amount>(0, left)) return false;
    }
  }
  return true;
}

void Caps::tell(engine::Engine& engine) {
  for (const auto& [space, name] : std::exchange(changed_, {})) {
    const bool exists = caps_.contains(space) && caps_[space].contains(name);
    engine.set_cap(dialects::Metadata{space, name}.key(),
                   exists ? caps_[space][name].headroom : std::map<std::string, Amount>());
  }
}

}  // namespace muster::assembly
