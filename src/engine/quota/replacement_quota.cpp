#include "engine/quota/replacement_quota.h"

namespace muster::engine {
namespace {

// How long a controller gets to create a replica's pods after the old ones are gone.
constexpr Duration kTimeToReplace = std::chrono::seconds(10);

}  // namespace

void ReplacementQuota::set_replacements(WorkloadId service, size_t replicas, Time now) {
  if (replicas == 0 && !services_.contains(service)) return;
  Service& known = services_[service];
  known.replacements = replicas;
  known.seen = now;
  release_beyond(known, replicas);
  if (replicas > 0) return;
  services_.erase(service);
  ends_.erase(service);
}

void ReplacementQuota::keep(WorkloadId service, std::unique_ptr<QuotaUsage>& usage,
                            Duration grace_period) {
  const auto entry = services_.find(service);
  if (entry == services_.end() || entry->second.usages.size() >= entry->second.replacements) return;
  entry->second.usages.push_back(std::move(usage));
  ends_.set(service, entry->second.seen + grace_period + kTimeToReplace);
}

void ReplacementQuota::release_due(Time now) {
  while (const std::optional<WorkloadId> service = ends_.take_due(now))
    release_beyond(services_.at(*service), 0);
}

void ReplacementQuota::release_beyond(Service& service, size_t count) {
  for (; service.usages.size() > count; service.usages.pop_back())
    quota_tracker_.replace(*service.usages.back(), {});
}

}  // namespace muster::engine
