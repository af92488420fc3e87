#include "scheduler/cache/resource_quota_cache.h"

namespace muster::cache {

bool ResourceQuotaCache::set(const dialects::ResourceQuota& quota) {
  dialects::ResourceQuota& known = quotas_[quota.metadata.ns][quota.metadata.name].quota;
  const bool changed = known.hard != quota.hard || known.scopes != quota.scopes;
  known = quota;
  return changed;
}

bool ResourceQuotaCache::remove(const dialects::ObjectMeta& quota) {
  const bool known = quotas_[quota.ns].erase(quota.name) > 0;
  if (quotas_[quota.ns].empty()) quotas_.erase(quota.ns);
  changed_.emplace(quota.ns, quota.name);
  return known;
}

void ResourceQuotaCache::reset_usage(const std::string& ns) {
  if (!quotas_.contains(ns)) return;
  for (auto& [name, entry] : quotas_[ns]) {
    entry.headroom = entry.quota.hard;
    changed_.emplace(ns, name);
  }
}

void ResourceQuotaCache::count(const dialects::Pod& pod, int sign) {
  const auto ns = quotas_.find(pod.metadata.ns);
  if (ns == quotas_.end() || pod.ended()) return;
  for (auto& [name, entry] : ns->second) {
    for (const auto& [resource, amount] : entry.quota.use_by(pod.spec))
      entry.headroom[resource] -= sign * amount;
    changed_.emplace(ns->first, name);
  }
}

std::vector<ResourceQuotaUse> ResourceQuotaCache::uses(const std::string& ns,
                                                       const dialects::PodTemplate& pods) const {
  std::vector<ResourceQuotaUse> uses;
  if (!quotas_.contains(ns)) return uses;
  for (const auto& [name, entry] : quotas_.at(ns))
    uses.push_back({entry.quota.metadata.key(), entry.quota.use_by(pods)});
  return uses;
}

bool ResourceQuotaCache::have_room(const std::string& ns, const dialects::PodTemplate& pod) const {
  if (!quotas_.contains(ns)) return true;
  for (const auto& [name, entry] : quotas_.at(ns)) {
    const Resources use = entry.quota.use_by(pod);
    for (const auto& [resource, left] : entry.headroom) {
      if (use[resource] > std::max<Amount>(0, left)) return false;
    }
  }
  return true;
}

void ResourceQuotaCache::sync_to(engine::Engine& engine) {
  for (const auto& [ns, name] : std::exchange(changed_, {})) {
    const bool exists = quotas_.contains(ns) && quotas_[ns].contains(name);
    engine.set_resource_quota(
        dialects::ObjectMeta{ns, name}.key(),
        exists ? quotas_[ns][name].headroom : std::map<std::string, Amount>());
  }
}

}  // namespace muster::cache
