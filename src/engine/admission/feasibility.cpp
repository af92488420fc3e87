#include "engine/admission/feasibility.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "engine/admission/admission_planner.h"
#include "engine/ledger/transaction.h"
#include "engine/reservations/empty_nodes_view.h"

namespace muster::engine {

WorkloadInfo with_root(const WorkloadInfo& workload, Group root) {
  Workload spec = workload.spec;
  spec.root = std::move(root);
  return {.spec = std::move(spec),
          .id = workload.id,
          .preemption_backoff = workload.preemption_backoff};
}

std::optional<Refusal> refusal_on_empty_cluster(const SchedulingContext& context,
                                                const WorkloadInfo& workload, Time now) {
  EmptyNodesView empty_nodes(context.ledger);
  empty_nodes.clear(empty_nodes.nodes());
  Refusal refusal;
  if (AdmissionPlanner(context, workload, {now}, &refusal).plan_at(QuotaMode::Potential).plan)
    return std::nullopt;
  return refusal;
}

std::optional<Refusal> refusal_of_later_steps(const SchedulingContext& context,
                                              const WorkloadInfo& workload, bool can_add_nodes,
                                              Time now) {
  for (const Group& step : *workload.spec.later_steps) {
    const WorkloadInfo trial = with_root(workload, step);
    if (AdmissionPlanner(context, trial, {now}).plan_at(QuotaMode::Potential).plan) continue;
    std::optional<Refusal> refusal = refusal_on_empty_cluster(context, trial, now);
    if (!refusal || (can_add_nodes && refusal->lacks_capacity())) continue;
    refusal->later_step = step.name;
    return refusal;
  }
  return std::nullopt;
}

bool fits_once_leaving_pods_are_gone(const SchedulingContext& context, const WorkloadInfo& workload,
                                     Time now) {
  Ledger& ledger = context.ledger;
  std::vector<SlotId> leaving;
  for (const auto& [node, amounts] : ledger.leaving()) {
    std::ranges::copy_if(ledger.slots_on(node), std::back_inserter(leaving),
                         [&](SlotId slot) { return ledger.slot(slot).leaving; });
  }
  if (leaving.empty()) return false;
  Transaction gone(ledger);
  for (const SlotId slot : leaving) gone.release(slot);
  return AdmissionPlanner(context, workload, {now}).plan_at(QuotaMode::Free).plan.has_value();
}

}  // namespace muster::engine
