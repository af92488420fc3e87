#include "engine/quota/kept_quota.h"

namespace muster::engine {
namespace {

// That a controller gets to make a replica's pods, once the old ones are gone.
constexpr Duration kTimeToReplace = std::chrono::seconds(10);

}  // namespace

void KeptQuota::set_vacancies(WorkloadId service, size_t replicas, Time now) {
  if (replicas == 0 && !services_.contains(service)) return;
  Service& known = services_[service];
  known.vacancies = replicas;
  known.seen = now;
  release_beyond(known, replicas);
  if (replicas > 0) return;
  services_.erase(service);
  ends_.erase(service);
}

void KeptQuota::keep(WorkloadId service, std::unique_ptr<Holding>& holding, Duration grace_period) {
  const auto entry = services_.find(service);
  if (entry == services_.end() || entry->second.holdings.size() >= entry->second.vacancies) return;
  entry->second.holdings.push_back(std::move(holding));
  ends_.set(service, entry->second.seen + grace_period + kTimeToReplace);
}

void KeptQuota::release_due(Time now) {
  while (const std::optional<WorkloadId> service = ends_.take_due(now))
    release_beyond(services_.at(*service), 0);
}

void KeptQuota::release_beyond(Service& service, size_t count) {
  for (; service.holdings.size() > count; service.holdings.pop_back())
    treasury_.replace(*service.holdings.back(), {});
}

}  // namespace muster::engine
