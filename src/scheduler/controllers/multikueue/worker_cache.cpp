#include "scheduler/controllers/multikueue/worker_cache.h"

namespace muster::controllers::multikueue {

void WorkerCache::set(const std::string& cluster, dialects::Object object, bool exists) {
  const dialects::OwnerObject& job = *dialects::as_owner_object(object);
  const auto key = cache::WorkloadKey::of(job.metadata.ns, job.metadata.name, job.type());
  Copies& copies = copies_[key];
  if (std::optional<dialects::WorkerCopy> copy =
          exists ? dialects::as_worker_copy(object) : std::nullopt) {
    if (copies.insert_or_assign(cluster, std::move(*copy)).second)
      latency(cluster).expects_copy_until = {};
    changes_.copies.insert(key);
  } else if (copies.erase(cluster) > 0) {
    changes_.copies.insert(key);
  }
  if (copies.empty()) copies_.erase(key);
}

void WorkerCache::set_watch_health(const std::string& cluster, const std::string& type,
                                   const std::optional<std::string>& failure, Time now) {
  std::optional<WatchOutage>& state =
      outages_[cluster].try_emplace(type, WatchOutage{now}).first->second;
  if (!failure) {
    changes_.watch_health |= std::exchange(state, std::nullopt).has_value();
    return;
  }
  changes_.watch_health |= !state || (state->cause.empty() && !failure->empty());
  if (!state) state = WatchOutage{now};
  if (!failure->empty()) state->cause = *failure;
}

void WorkerCache::forget(const std::string& cluster) {
  for (auto entry = copies_.begin(); entry != copies_.end();) {
    entry->second.erase(cluster);
    entry = entry->second.empty() ? copies_.erase(entry) : std::next(entry);
  }
  outages_.erase(cluster);
  changes_.watch_health = true;
}

const WorkerCache::Copies& WorkerCache::copies_of(const cache::WorkloadKey& job) const {
  static const Copies none;
  const auto entry = copies_.find(job);
  return entry == copies_.end() ? none : entry->second;
}

const WatchOutage* WorkerCache::outage(const std::string& cluster, const std::string& type,
                                       Time now) {
  const std::optional<WatchOutage>& state =
      outages_[cluster].try_emplace(type, WatchOutage{now}).first->second;
  return state ? &*state : nullptr;
}

}  // namespace muster::controllers::multikueue
