#include "engine/preemption/budgets.h"

#include <algorithm>

namespace muster::engine {
namespace {

// A pod that is going, and the one that waits to replace it, are one.
int64_t count_unavailable(const DisruptionBudget& budget, const Ledger& ledger,
                          const Works& works) {
  const auto is_covered = [&](const PodProfile& pod) {
    return pod.space == budget.space && matches(budget.pods, pod.labels);
  };
  int64_t going = 0;
  for (const auto& [node, amounts] : ledger.leaving()) {
    going += std::ranges::count_if(ledger.slots_on(node), [&](SlotId id) {
      const Slot& slot = ledger.slot(id);
      return slot.state == Slot::State::Terminating && is_covered(*slot.profile);
    });
  }
  int64_t waiting = 0;
  for (const auto& [id, work] : works.all) {
    if (!work.waiting) continue;
    work.spec.root.for_each_member([&](const Member& member) {
      waiting += static_cast<int>(!works.slot_of(member.pod) && is_covered(*member.profile));
    });
  }
  return std::max(going, waiting);
}

int allowed_by(const DisruptionBudget& budget, Ledger& ledger, const Works& works) {
  if (budget.allowed) return *budget.allowed;
  int64_t staying = 0;
  const PodFilter filter{budget.pods, {budget.space}};
  for (const auto& [node, count] :
       ledger.tally({PeerQuery::Counts::StayingMatches, {filter}})->pods) {
    staying += count;
  }
  const int64_t all = staying + count_unavailable(budget, ledger, works);
  const int64_t amount = budget.percent ? (all * budget.amount + 99) / 100 : budget.amount;
  return static_cast<int>(
      std::max<int64_t>(0, staying - (budget.must_stay ? amount : all - amount)));
}

}  // namespace

void spend_on(const PodProfile& pod, Budgets& budgets) {
  for (auto entry = budgets.lower_bound(pod.space + '/');
       entry != budgets.end() && entry->second.space == pod.space; ++entry) {
    DisruptionBudget& budget = entry->second;
    if (budget.allowed > 0 && matches(budget.pods, pod.labels)) --*budget.allowed;
  }
}

// Pods that are leaving for another preemptor may not be in the world's count yet.
Disruptions::Disruptions(const Budgets& budgets, Ledger& ledger, const Works& works) {
  for (const auto& [name, budget] : budgets) {
    balances_.emplace(budget.space, Balance{&budget, allowed_by(budget, ledger, works)});
  }
  if (balances_.empty()) return;
  for (const auto& [node, amounts] : ledger.leaving()) {
    for (const SlotId id : ledger.slots_on(node)) {
      const Slot& slot = ledger.slot(id);
      if (!slot.leaving || slot.state == Slot::State::Terminating) continue;
      for (auto [entry, end] = balances_.equal_range(slot.profile->space); entry != end; ++entry) {
        Balance& balance = entry->second;
        if (balance.left > 0 && matches(balance.budget->pods, slot.profile->labels)) --balance.left;
      }
    }
  }
}

void Disruptions::count(const Workload& workload, int sign) {
  if (balances_.empty()) return;
  workload.root.for_each_member([&](const Member& member) {
    if (member.pod == PodId::None) return;
    for (auto [entry, end] = balances_.equal_range(member.profile->space); entry != end; ++entry) {
      auto& [budget, left] = entry->second;
      if (!matches(budget->pods, member.profile->labels)) continue;
      broken_ -= left < 0 ? 1 : 0;
      left -= sign;
      broken_ += left < 0 ? 1 : 0;
    }
  });
}

int Disruptions::broken_with(const Workload& workload) {
  count(workload, 1);
  const int with = broken_;
  count(workload, -1);
  return with;
}

bool Disruptions::covers(const PodProfile& pod) const {
  const auto [first, last] = balances_.equal_range(pod.space);
  return std::any_of(first, last, [&](const auto& entry) {
    return matches(entry.second.budget->pods, pod.labels);
  });
}

}  // namespace muster::engine
