#include "engine/quota/quota_tracker.h"

#include <algorithm>

#include "engine/ledger/slot.h"

namespace muster::engine {

void QuotaTracker::set_capacity(std::map<std::string, double> capacity) {
  quotas_.set_capacity(std::move(capacity));
  highest_shares_.clear();
}

void QuotaTracker::set_queues(QueueForest forest, bool shares_fairly) {
  quotas_ = QuotaForest(std::move(forest), shares_fairly);
  revisions_.resize(quotas_.size());
  highest_shares_.clear();
  forget_returns();
}

void QuotaTracker::set_resource_quota(const std::string& name,
                                      std::map<std::string, Amount> headroom) {
  for (const auto& [resource, before] : headroom_[name]) {
    const auto after = headroom.find(resource);
    freed_ |= after == headroom.end() || after->second > before;
  }
  if (headroom.empty()) {
    headroom_.erase(name);
  } else {
    headroom_[name] = std::move(headroom);
  }
}

void QuotaTracker::replace(QuotaUsage& held, QuotaUsage wanted) {
  if (held == wanted) return;
  // A change in `resource_quotas` alone frees nothing: a pod that is created only moves into the
  // ResourceQuota's own count.
  freed_ |= (held.is_current || held.is_after_preemption) &&
            (held.charges != wanted.charges || held.usage_limits != wanted.usage_limits ||
             (held.is_current && !wanted.is_current) ||
             (held.is_after_preemption && !wanted.is_after_preemption));
  count(held, -1);
  held = std::move(wanted);
  count(held, 1);
}

void QuotaTracker::simulate(const QuotaUsage& usage, int sign) {
  if (usage.is_current) quotas_.charge(usage.charges, UsageView::Current, sign);
  if (usage.is_after_preemption) quotas_.charge(usage.charges, UsageView::AfterPreemption, sign);
  if (usage.is_after_preemption)
    usage_limits_.count(usage.usage_limits, usage.charges, quotas_, sign);
  if (usage.ends == kNever || usage.charges.empty()) return;
  if (sign > 0) {
    endings_.emplace(usage.ends, &usage);
  } else {
    endings_.erase({usage.ends, &usage});
  }
  if (usage.ends == kEndsOnDemand) return;
  const QueueId root = quotas_.root_of(usage.charges);
  for (auto later = returns_.lower_bound({root, usage.ends});
       usage.is_after_preemption && later != returns_.end() && later->first.first == root;
       ++later) {
    for (const auto& [cell, amount] : usage.charges) later->second[cell] += sign * amount;
  }
}

const QuotaTracker::Returns& QuotaTracker::returned_by(QueueId root, Time time) {
  constexpr size_t kMaxCachedReturns = 256;
  if (returns_.size() > kMaxCachedReturns) forget_returns();
  const auto [entry, added] = returns_.try_emplace({root, time});
  for (auto next = endings_.begin(); added && next != endings_.end() && next->first <= time;
       ++next) {
    const QuotaUsage& usage = *next->second;
    if (!usage.is_after_preemption || usage.ends == kEndsOnDemand ||
        quotas_.root_of(usage.charges) != root)
      continue;
    for (const auto& [cell, amount] : usage.charges) entry->second[cell] += amount;
  }
  return entry->second;
}

void QuotaTracker::count(const QuotaUsage& usage, int sign) {
  simulate(usage, sign);
  highest_shares_.clear();
  if (!usage.charges.empty()) ++revisions_[quotas_.root_of(usage.charges)];
  if (usage.is_current && !usage.account.empty()) {
    for (const auto& [cell, amount] : usage.charges) {
      decayed_usage_.change(usage.account, quotas_.resource_of(cell),
                            sign * quotas_.whole(cell, amount));
    }
  }
  count_resource_quotas(usage, sign);
}

void QuotaTracker::count_resource_quotas(const QuotaUsage& usage, int sign) {
  for (const auto& [name, amounts, pod_set] : usage.resource_quotas) {
    for (const auto& [resource, amount] : amounts) {
      if ((promised_[{name, resource}] += sign * amount) == 0) promised_.erase({name, resource});
    }
  }
}

std::optional<LimitExceeded> QuotaTracker::check_resource_quotas(
    const std::vector<ResourceQuotaUse>& uses) const {
  for (const auto& [name, needs, pod_set] : uses) {
    const auto headroom = headroom_.find(name);
    if (headroom == headroom_.end()) continue;
    for (auto [resource, left] : headroom->second) {
      const auto promised = promised_.find({name, resource});
      left = std::max<Amount>(0, left - (promised == promised_.end() ? 0 : promised->second));
      if (needs[resource] > left) return LimitExceeded{name, resource, needs[resource], left};
    }
  }
  return std::nullopt;
}

double QuotaTracker::highest_share(QueueId root) {
  if (highest_shares_.empty()) {
    highest_shares_.resize(quotas_.size());
    for (QueueId id = 0; id < quotas_.size(); ++id) {
      double& highest = highest_shares_[quotas_.root(id)];
      highest = std::max(highest, quotas_.share(id));
    }
  }
  return highest_shares_[root];
}

}  // namespace muster::engine
