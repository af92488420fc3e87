#include "engine/preemption/disruption_tracker.h"

#include <algorithm>

namespace muster::engine {
namespace {

// A terminating pod and its pending replacement count as one unavailable pod.
int64_t count_unavailable(const DisruptionBudget& budget, const Ledger& ledger,
                          const WorkloadStore& workloads) {
  const auto is_covered = [&](const PodProfile& pod) {
    return pod.ns == budget.ns && matches(budget.pods, pod.labels);
  };
  int64_t going = 0;
  for (const auto& [node, amounts] : ledger.leaving()) {
    going += std::ranges::count_if(ledger.slots_on(node), [&](SlotId id) {
      const Slot& slot = ledger.slot(id);
      return slot.state == Slot::State::Terminating && is_covered(*slot.profile);
    });
  }
  int64_t waiting = 0;
  for (const auto& [id, workload] : workloads.all()) {
    if (!workload.is_waiting) continue;
    workload.spec.root.for_each_member([&](const Member& member) {
      waiting += static_cast<int>(!workloads.slot_of(member.pod) && is_covered(*member.profile));
    });
  }
  return std::max(going, waiting);
}

int allowed_by(const DisruptionBudget& budget, Ledger& ledger, const WorkloadStore& workloads) {
  if (budget.allowed) return *budget.allowed;
  int64_t staying = 0;
  const PodFilter filter{budget.pods, {budget.ns}};
  for (const auto& [node, count] :
       ledger.count_pods({PodCountQuery::Counts::StayingMatches, {filter}})->pods) {
    staying += count;
  }
  const int64_t all = staying + count_unavailable(budget, ledger, workloads);
  const int64_t amount = budget.percent ? (all * budget.amount + 99) / 100 : budget.amount;
  return static_cast<int>(
      std::max<int64_t>(0, staying - (budget.is_min_available ? amount : all - amount)));
}

}  // namespace

void record_disruption(const PodProfile& pod, DisruptionBudgets& budgets) {
  for (auto entry = budgets.lower_bound(pod.ns + '/');
       entry != budgets.end() && entry->second.ns == pod.ns; ++entry) {
    DisruptionBudget& budget = entry->second;
    if (budget.allowed > 0 && matches(budget.pods, pod.labels)) --*budget.allowed;
  }
}

// Pods that are leaving for another preemptor may not show in the budget's status yet, so they are
// subtracted here.
DisruptionTracker::DisruptionTracker(const DisruptionBudgets& budgets, Ledger& ledger,
                                     const WorkloadStore& workloads) {
  for (const auto& [name, budget] : budgets) {
    balances_.emplace(budget.ns, Balance{&budget, allowed_by(budget, ledger, workloads)});
  }
  if (balances_.empty()) return;
  for (const auto& [node, amounts] : ledger.leaving()) {
    for (const SlotId id : ledger.slots_on(node)) {
      const Slot& slot = ledger.slot(id);
      if (!slot.leaving || slot.state == Slot::State::Terminating) continue;
      for (auto [entry, end] = balances_.equal_range(slot.profile->ns); entry != end; ++entry) {
        Balance& balance = entry->second;
        if (balance.left > 0 && matches(balance.budget->pods, slot.profile->labels)) --balance.left;
      }
    }
  }
}

void DisruptionTracker::count(const Workload& workload, int sign) {
  if (balances_.empty()) return;
  workload.root.for_each_member([&](const Member& member) {
    if (member.pod == PodId::None) return;
    for (auto [entry, end] = balances_.equal_range(member.profile->ns); entry != end; ++entry) {
      auto& [budget, left] = entry->second;
      if (!matches(budget->pods, member.profile->labels)) continue;
      violated_ -= left < 0 ? 1 : 0;
      left -= sign;
      violated_ += left < 0 ? 1 : 0;
    }
  });
}

int DisruptionTracker::violated_with(const Workload& workload) {
  count(workload, 1);
  const int with = violated_;
  count(workload, -1);
  return with;
}

bool DisruptionTracker::covers(const PodProfile& pod) const {
  const auto [first, last] = balances_.equal_range(pod.ns);
  return std::any_of(first, last, [&](const auto& entry) {
    return matches(entry.second.budget->pods, pod.labels);
  });
}

}  // namespace muster::engine
