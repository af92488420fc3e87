#include "engine/admission/start_planner.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "engine/admission/admission_planner.h"
#include "engine/admission/repaired_nodes.h"
#include "engine/ledger/transaction.h"

namespace muster::engine {
namespace {

bool uses_any(const AdmissionPlan& plan, const auto& nodes) {
  return std::ranges::any_of(plan.preemption.placement.assignments,
                             [&](const Assignment& one) { return nodes.contains(one.node); });
}

// The victims may lose more unsaved work, but may not be larger or of a higher priority.
bool evicts_no_more(const AdmissionPlan& plan, const AdmissionPlan& other) {
  const PreemptionCost& own = plan.preemption.cost;
  const PreemptionCost& theirs = other.preemption.cost;
  return (plan.immediate || !other.immediate) && own.violated_budgets <= theirs.violated_budgets &&
         own.rank <= theirs.rank && own.weight <= theirs.weight;
}

}  // namespace

PlanResult StartPlanner::plan(const WorkloadInfo& workload, Time now) const {
  PlanResult result = plan_in_turn(workload, now, nullptr);
  if (!result.plan) return result;
  const auto try_without = [&](const auto& nodes) {
    Transaction blocked(context_.ledger);
    for (const NodeId node : nodes) blocked.add(block_node(node));
    PlanResult other = plan_in_turn(workload, now, nullptr);
    result.steps += other.steps;
    if (other.plan && evicts_no_more(*other.plan, *result.plan))
      result.plan = std::move(other.plan);
  };
  const RiskyNodes& risky = context_.risky_nodes;
  if (!result.plan->immediate && uses_any(*result.plan, risky.repaired()) &&
      is_multi_node_gang(workload, result.plan->preemption.placement))
    try_without(risky.repaired() | std::views::keys);
  if (uses_any(*result.plan, risky.awaiting_maintenance()))
    try_without(risky.awaiting_maintenance());
  return result;
}

Refusal StartPlanner::explain(const WorkloadInfo& workload, Time now) const {
  Refusal why;
  if (plan_in_turn(workload, now, &why).plan) return {};
  return why;
}

PlanResult StartPlanner::plan_in_turn(const WorkloadInfo& workload, Time now, Refusal* why) const {
  // Capacity that another scheduler is clearing belongs to its pod, unless ours has a higher
  // priority.
  Transaction outranked(context_.ledger);
  for (const auto& [slot, priority] : nominations_) {
    if (priority < workload.spec.pod_priority) outranked.release(slot);
  }
  // Work that is in progress goes before all reservations.
  const bool is_new = workload.is_queued_as_new();
  const PlanningWindow window =
      is_new ? reservations_.window_for(workload.id, now) : PlanningWindow{now};
  PlanResult result = AdmissionPlanner(context_, workload, window, why).plan();
  const std::span all = reservations_.all();
  if (!is_new || !result.plan || !result.plan->immediate || window.ahead.size() + 1 >= all.size())
    return result;

  // The workload may take what is reserved behind it, but not if other nodes will do.
  PlanResult avoiding =
      AdmissionPlanner(context_, workload, {now, all, workload.id}).plan_at(QuotaMode::Free);
  result.steps += avoiding.steps;
  if (avoiding.plan) {
    avoiding.plan->backfills = result.plan->backfills;
    result.plan = std::move(avoiding.plan);
  }
  return result;
}

}  // namespace muster::engine
