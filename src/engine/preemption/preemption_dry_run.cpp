#include "engine/preemption/preemption_dry_run.h"

#include <algorithm>
#include <ranges>

namespace muster::engine {

// NOLINTNEXTLINE(bugprone-exception-escape): only a broken invariant throws.
PreemptionDryRun::~PreemptionDryRun() { put_back_to(0); }

void PreemptionDryRun::clear_leaving(NodeId node) {
  if (!ledger_.leaving().contains(node)) return;
  const std::span slots = ledger_.slots_on(node);
  for (const SlotId id : std::vector(slots.begin(), slots.end())) {
    if (!ledger_.slot(id).leaving || mask_.counts_on(ledger_.slot(id))) continue;
    cleared_.emplace_back(ledger_.slot(id).pod, node);
    transaction_.release(id);
  }
}

bool PreemptionDryRun::is_reserved(const PreemptionCandidate& candidate) const {
  if (mask_.empty() || candidate.workload->expected_end == kNever) return false;
  bool reserved = false;
  workloads_.for_each_slot(*candidate.workload,
                           [&](SlotId id) { reserved |= mask_.counts_on(ledger_.slot(id)); });
  return reserved;
}

bool PreemptionDryRun::has(const PreemptionCandidate& candidate) const {
  return taken_.contains(candidate.id) || taken_.contains(candidate.gang);
}

// A queue may reclaim a whole workload even if evicting only its increments would end the
// borrowing. Fair shares are compared as if the increments had gone first.
std::optional<PreemptionRules::VictimQuota> PreemptionDryRun::quota_of(
    const PreemptionCandidate& candidate) {
  if (workloads_.increments_of(candidate.id).empty()) return rules_.quota_of(candidate);
  const auto with_increments = [&](bool are_counted) {
    const auto charge = [&](int sign) {
      for (const WorkloadId id : workloads_.increments_of(candidate.id)) {
        const QuotaUsage* usage = workloads_.find(id)->quota_usage.get();
        if (usage && usage->is_after_preemption && taken_.contains(id) == are_counted)
          quotas_.charge(usage->charges, UsageView::AfterPreemption, are_counted ? sign : -sign);
      }
    };
    charge(1);
    std::optional<PreemptionRules::VictimQuota> quota = rules_.quota_of(candidate);
    charge(-1);
    return quota;
  };
  std::optional<PreemptionRules::VictimQuota> quota = with_increments(true);
  if (!quota) return quota;
  const std::optional<PreemptionRules::VictimQuota> alone = with_increments(false);
  quota->borrows_by_growth = !alone;
  if (alone) quota->share_before = alone->share_before;
  if (alone) quota->share_after = alone->share_after;
  return quota;
}

bool PreemptionDryRun::take(const PreemptionCandidate& candidate) {
  if (has(candidate)) return false;
  std::optional<PreemptionRules::VictimQuota> quota = quota_of(candidate);
  const std::optional<Eviction::Cause> cause =
      quota ? rules_.cause(candidate, *quota) : std::nullopt;
  if (!cause) return false;
  take(Victim{&candidate, std::move(*quota), *cause});
  return true;
}

void PreemptionDryRun::take(Victim victim) {
  const auto add_slot = [&](SlotId id) {
    if (!ledger_.slot(id).leaving) victim.slots.emplace_back(id, ledger_.slot(id).node);
  };
  workloads_.for_each_slot(*victim.candidate->workload, add_slot);
  for (const WorkloadId id : workloads_.increments_of(victim.candidate->id)) {
    const WorkloadInfo& increment = *workloads_.find(id);
    if (taken_.contains(id) || increment.started_at == kNever || increment.eviction) continue;
    victim.increments.push_back(&increment);
    workloads_.for_each_slot(increment, add_slot);
  }
  take_again(victims_.size(), std::move(victim));
}

Victim PreemptionDryRun::put_back(size_t index) {
  swap_with_last(index);
  Victim victim = std::move(victims_.back());
  victims_.pop_back();
  taken_.erase(victim.candidate->id);
  count(victim, -1);
  for (const auto& [slot, node] : victim.slots | std::views::reverse) transaction_.restore(slot);
  return victim;
}

void PreemptionDryRun::take_again(size_t index, Victim victim) {
  taken_.emplace(victim.candidate->id, victims_.size());
  count(victim, 1);
  for (const auto& [slot, node] : victim.slots) {
    transaction_.release(slot);
    clear_leaving(node);
  }
  victims_.push_back(std::move(victim));
  swap_with_last(index);
}

void PreemptionDryRun::swap_with_last(size_t index) {
  if (index + 1 == victims_.size()) return;
  std::swap(taken_.at(victims_[index].candidate->id), taken_.at(victims_.back().candidate->id));
  std::swap(victims_[index], victims_.back());
}

void PreemptionDryRun::put_back_to(size_t count) {
  while (victims_.size() > count) put_back(victims_.size() - 1);
}

void PreemptionDryRun::count(const Victim& victim, int sign) {
  quotas_.charge(*victim.candidate->charges, UsageView::AfterPreemption, -sign);
  disruptions_.count(victim.candidate->workload->spec, sign);
  for (const WorkloadInfo* increment : victim.increments) {
    if (increment->quota_usage)
      quotas_.charge(increment->quota_usage->charges, UsageView::AfterPreemption, -sign);
    disruptions_.count(increment->spec, sign);
  }
}

bool PreemptionDryRun::is_justified() const {
  return std::ranges::all_of(victims_, [&](const Victim& victim) {
    return rules_.cause(*victim.candidate, victim.quota).has_value();
  });
}

PreemptionCost PreemptionDryRun::cost() const {
  PreemptionCost cost{.violated_budgets = disruptions_.violated()};
  for (const Victim& victim : victims_) {
    cost += victim.candidate->cost(now());
    for (const WorkloadInfo* increment : victim.increments) {
      if (increment->candidate) cost += increment->candidate->cost(now());
    }
  }
  return cost;
}

}  // namespace muster::engine
