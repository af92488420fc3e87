#include "engine/quota/quota_tracker.h"

#include <algorithm>

#include "engine/ledger/slot.h"

namespace muster::engine {

void QuotaTracker::set_capacity(std::map<std::string, double> capacity) {
  quotas_.set_capacity(std::move(capacity));
  for (QueueId queue = 0; queue < quotas_.size(); ++queue) update_share(queue);
}

void QuotaTracker::set_queues(QueueForest forest, bool shares_fairly) {
  quotas_ = QuotaForest(std::move(forest), shares_fairly);
  revisions_.resize(quotas_.size());
  shares_.assign(quotas_.size(), 0);
  ordered_shares_.clear();
  changed_queues_.clear();
  endings_.forget_all();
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
  if (held.charges != wanted.charges || held.is_after_preemption != wanted.is_after_preemption) {
    for (const Charges* charges : {&held.charges, &wanted.charges}) {
      if (!charges->empty()) changed_queues_.insert(quotas_.cell(charges->front().cell).queue);
    }
  }
  count(held, -1);
  held = std::move(wanted);
  count(held, 1);
}

void QuotaTracker::simulate(const QuotaUsage& usage, int sign) {
  charge(usage, sign);
  endings_.count(usage, sign);
}

void QuotaTracker::charge(const QuotaUsage& usage, int sign) {
  if (usage.is_current) quotas_.charge(usage.charges, UsageView::Current, sign);
  if (usage.is_after_preemption) quotas_.charge(usage.charges, UsageView::AfterPreemption, sign);
  if (usage.is_after_preemption)
    usage_limits_.count(usage.usage_limits, usage.charges, quotas_, sign);
}

int64_t QuotaTracker::go_to(std::optional<Time> time) {
  int64_t changed = 0;
  endings_.go_to(time, [&](const QuotaUsage& usage, int sign) {
    charge(usage, sign);
    ++changed;
  });
  return changed;
}

bool QuotaTracker::will_fit(const Charges& charges, Time time, UsageView view) {
  const std::vector<Charge> returned = endings_.returned_by(time, view, charges);
  quotas_.charge(returned, view, -1);
  const bool fits = quotas_.fits(charges, view);
  quotas_.charge(returned, view, 1);
  return fits;
}

void QuotaTracker::count(const QuotaUsage& usage, int sign) {
  simulate(usage, sign);
  if (!usage.charges.empty()) {
    ++revisions_[quotas_.root_of(usage.charges)];
    for (QueueId queue = quotas_.cell(usage.charges[0].cell).queue; queue != kNone;
         queue = quotas_.parent(queue))
      update_share(queue);
  }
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

void QuotaTracker::update_share(QueueId queue) {
  const double share = quotas_.share(queue);
  const double before = std::exchange(shares_[queue], share);
  if (share == before) return;
  if (before > 0) ordered_shares_.erase({quotas_.root(queue), before, queue});
  if (share > 0) ordered_shares_.emplace(quotas_.root(queue), share, queue);
}

double QuotaTracker::highest_share(QueueId root) const {
  auto highest = ordered_shares_.lower_bound({root + 1, 0, 0});
  if (highest == ordered_shares_.begin()) return 0;
  const auto [its_root, share, queue] = *--highest;
  return its_root == root ? share : 0;
}

}  // namespace muster::engine
