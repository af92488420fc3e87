#include "engine/quota/kept_quota.h"

namespace muster::engine {

void KeptQuota::keep(WorkloadId service, std::unique_ptr<Holding> holding, Time until) {
  holdings_[service].push_back(std::move(holding));
  ends_.set(service, until);
}

void KeptQuota::keep_at_most(WorkloadId service, size_t replicas) {
  const auto entry = holdings_.find(service);
  if (entry == holdings_.end()) return;
  for (auto& kept = entry->second; kept.size() > replicas; kept.pop_back())
    treasury_.replace(*kept.back(), {});
  if (replicas > 0) return;
  holdings_.erase(entry);
  ends_.erase(service);
}

void KeptQuota::release_due(Time now) {
  while (const std::optional<WorkloadId> service = ends_.take_due(now)) keep_at_most(*service, 0);
}

}  // namespace muster::engine
