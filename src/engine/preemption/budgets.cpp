#include "engine/preemption/budgets.h"

#include <algorithm>

namespace muster::engine {
namespace {

int allowed_by(const DisruptionBudget& budget, Ledger& ledger) {
  if (budget.allowed) return *budget.allowed;
  int64_t pods = 0;
  const PodFilter filter{budget.pods, {budget.space}};
  for (const auto& [node, count] :
       ledger.tally({PeerQuery::Counts::StayingMatches, {filter}})->pods) {
    pods += count;
  }
  const int64_t amount = budget.percent ? (pods * budget.amount + 99) / 100 : budget.amount;
  return static_cast<int>(budget.must_stay ? std::max<int64_t>(0, pods - amount) : amount);
}

}  // namespace

// Pods that are leaving for another preemptor may not be in the world's count yet.
Disruptions::Disruptions(const Budgets& budgets, Ledger& ledger) {
  for (const auto& [name, budget] : budgets) {
    balances_.emplace(budget.space, Balance{&budget, allowed_by(budget, ledger)});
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
