#include "engine/quota/treasury.h"

#include <algorithm>

namespace muster::engine {

void Treasury::set_queues(QueueForest forest) {
  quotas_ = QuotaForest(std::move(forest));
  highest_shares_.clear();
}

void Treasury::set_cap(const std::string& name, std::map<std::string, Amount> headroom) {
  for (const auto& [resource, before] : headroom_[name]) {
    const auto after = headroom.find(resource);
    relieved_ |= after == headroom.end() || after->second > before;
  }
  if (headroom.empty()) {
    headroom_.erase(name);
  } else {
    headroom_[name] = std::move(headroom);
  }
}

void Treasury::replace(Holding& held, Holding wanted) {
  if (held == wanted) return;
  // A pod that is created moves from one count to another, and frees nothing.
  relieved_ |= (held.present || held.future) &&
               (held.charges != wanted.charges || (held.present && !wanted.present) ||
                (held.future && !wanted.future));
  count(held, -1);
  held = std::move(wanted);
  count(held, 1);
}

void Treasury::count(const Holding& holding, int sign) {
  if (holding.present) quotas_.charge(holding.charges, Tense::Present, sign);
  if (holding.future) quotas_.charge(holding.charges, Tense::Future, sign);
  highest_shares_.clear();
  if (holding.present && !holding.account.empty()) {
    for (const auto& [cell, amount] : holding.charges) {
      accounts_.change(holding.account, quotas_.resource_of(cell), sign * amount);
    }
  }
  for (const auto& [cap, amounts] : holding.caps) {
    for (const auto& [resource, amount] : amounts) {
      if ((promised_[{cap, resource}] += sign * amount) == 0) promised_.erase({cap, resource});
    }
  }
}

std::optional<CapMiss> Treasury::check_caps(const std::vector<CapUse>& each, int64_t pods) const {
  for (const auto& [cap, amounts] : each) {
    const auto headroom = headroom_.find(cap);
    if (headroom == headroom_.end()) continue;
    const Resources needs = amounts.times(pods);
    for (auto [resource, left] : headroom->second) {
      const auto promised = promised_.find({cap, resource});
      left = std::max<Amount>(0, left - (promised == promised_.end() ? 0 : promised->second));
      if (needs[resource] > left) return CapMiss{cap, resource, needs[resource], left};
    }
  }
  return std::nullopt;
}

double Treasury::highest_share(QueueId root) {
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
