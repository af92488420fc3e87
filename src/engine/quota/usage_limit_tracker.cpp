#include "engine/quota/usage_limit_tracker.h"

#include <algorithm>

namespace muster::engine {

void UsageLimitTracker::count(const UsageLimits& limits, const Charges& charges,
                              const QuotaForest& quotas, int sign) {
  for (const UsageLimit& limit : limits.all) {
    Use& use = uses_[limit.name];
    for (const auto& [cell, amount] : charges)
      use.amounts[quotas.resource_of(cell)] += sign * amount;
    if ((use.applications[limits.application] += sign) == 0)
      use.applications.erase(limits.application);
    if (use.applications.empty()) uses_.erase(limit.name);
  }
}

std::optional<LimitExceeded> UsageLimitTracker::check(const UsageLimits& limits,
                                                      const Charges& charges,
                                                      const QuotaForest& quotas) const {
  const Use unused;
  for (const UsageLimit& limit : limits.all) {
    const auto known = uses_.find(limit.name);
    const Use& use = known == uses_.end() ? unused : known->second;
    if (limit.max_applications && std::ssize(use.applications) >= *limit.max_applications &&
        !use.applications.contains(limits.application)) {
      return LimitExceeded{
          .name = limit.name, .available = *limit.max_applications, .is_usage_limit = true};
    }
    for (const auto& [cell, amount] : charges) {
      const std::string& resource = quotas.resource_of(cell);
      const auto max = limit.max_resources.find(resource);
      if (max == limit.max_resources.end()) continue;
      const auto used = use.amounts.find(resource);
      const Amount left =
          quotas.scaled(cell, max->second) - (used == use.amounts.end() ? 0 : used->second);
      if (amount > left)
        return LimitExceeded{limit.name, resource, quotas.whole(cell, amount),
                             std::max<Amount>(0, left) / quotas.scale(cell), true};
    }
  }
  return std::nullopt;
}

double UsageLimitTracker::share(const std::string& limit, const QuotaForest& quotas) const {
  const auto use = uses_.find(limit);
  if (use == uses_.end()) return 0;
  double largest = 0;
  for (const auto& [resource, amount] : use->second.amounts) {
    if (const double all = quotas.capacity(resource); all > 0)
      largest = std::max(largest, static_cast<double>(amount) / all);
  }
  return largest;
}

}  // namespace muster::engine
