#include "engine/quota/treasury.h"

#include <algorithm>

#include "engine/ledger/slot.h"

namespace muster::engine {

std::vector<CapUse> caps_to_come(const Workload& workload,
                                 absl::FunctionRef<bool(const Member&)> counts) {
  std::vector<CapUse> sums;
  for (const CapUse& each : workload.enrolment->caps) {
    int64_t pods = 0;
    workload.root.for_each_pod_set([&](const Group& pod_set) {
      if (!each.pod_set.empty() && each.pod_set != pod_set.name) return;
      pods += std::ranges::count_if(pod_set.members, [&](const Member& one) {
        return one.pod == PodId::None && counts(one);
      });
    });
    auto sum = std::ranges::find(sums, each.cap, &CapUse::cap);
    if (sum == sums.end()) sum = sums.insert(sum, {each.cap, {}});
    sum->amounts.add(each.amounts.times(pods));
  }
  return sums;
}

void Treasury::set_capacity(std::map<std::string, double> capacity) {
  quotas_.set_capacity(std::move(capacity));
  highest_shares_.clear();
}

void Treasury::set_queues(QueueForest forest, bool shares_fairly) {
  quotas_ = QuotaForest(std::move(forest), shares_fairly);
  revisions_.resize(quotas_.size());
  highest_shares_.clear();
  forget_returns();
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
               (held.charges != wanted.charges || held.tabs != wanted.tabs ||
                (held.present && !wanted.present) || (held.future && !wanted.future));
  count(held, -1);
  held = std::move(wanted);
  count(held, 1);
}

void Treasury::suppose(const Holding& holding, int sign) {
  if (holding.present) quotas_.charge(holding.charges, Tense::Present, sign);
  if (holding.future) quotas_.charge(holding.charges, Tense::Future, sign);
  if (holding.future) tabs_.count(holding.tabs, holding.charges, quotas_, sign);
  if (holding.ends == kNever || holding.charges.empty()) return;
  if (sign > 0) {
    endings_.emplace(holding.ends, &holding);
  } else {
    endings_.erase({holding.ends, &holding});
  }
  if (holding.ends == kAtWill) return;
  const QueueId root = quotas_.root_of(holding.charges);
  for (auto later = returns_.lower_bound({root, holding.ends});
       holding.future && later != returns_.end() && later->first.first == root; ++later) {
    for (const auto& [cell, amount] : holding.charges) later->second[cell] += sign * amount;
  }
}

const Treasury::Returns& Treasury::returned_by(QueueId root, Time time) {
  constexpr size_t kMostKept = 256;
  if (returns_.size() > kMostKept) forget_returns();
  const auto [entry, added] = returns_.try_emplace({root, time});
  for (auto next = endings_.begin(); added && next != endings_.end() && next->first <= time;
       ++next) {
    const Holding& holding = *next->second;
    if (!holding.future || holding.ends == kAtWill || quotas_.root_of(holding.charges) != root)
      continue;
    for (const auto& [cell, amount] : holding.charges) entry->second[cell] += amount;
  }
  return entry->second;
}

void Treasury::count(const Holding& holding, int sign) {
  suppose(holding, sign);
  highest_shares_.clear();
  if (!holding.charges.empty()) ++revisions_[quotas_.root_of(holding.charges)];
  if (holding.present && !holding.account.empty()) {
    for (const auto& [cell, amount] : holding.charges) {
      accounts_.change(holding.account, quotas_.resource_of(cell),
                       sign * quotas_.whole(cell, amount));
    }
  }
  count_caps(holding, sign);
}

void Treasury::count_caps(const Holding& holding, int sign) {
  for (const auto& [cap, amounts, pod_set] : holding.caps) {
    for (const auto& [resource, amount] : amounts) {
      if ((promised_[{cap, resource}] += sign * amount) == 0) promised_.erase({cap, resource});
    }
  }
}

std::optional<CapMiss> Treasury::check_caps(const std::vector<CapUse>& uses) const {
  for (const auto& [cap, needs, pod_set] : uses) {
    const auto headroom = headroom_.find(cap);
    if (headroom == headroom_.end()) continue;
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
