// The judge's questions about nodes that fail: room for a gang's lost members, and which work the
// nodes get that were repaired lately.
#include <algorithm>
#include <ranges>

#include <absl/cleanup/cleanup.h>

#include "engine/admission/admission_planner.h"

namespace muster::engine {

bool is_multi_node_gang(const WorkloadInfo& workload, const Placement& placement) {
  const Group& root = workload.spec.root;
  if (root.minimum || root.size() < 2) return false;
  const auto is_apart = [&](const Assignment& one) {
    return one.node != placement.assignments[0].node;
  };
  return workload.started_at != kNever || std::ranges::any_of(placement.assignments, is_apart);
}

// It is weighed as at a first start, so its quota counts as asked for and not as held.
std::optional<AdmissionPlan> AdmissionPlanner::weigh_repair(AdmissionPlan plan) {
  QuotaForest& quotas = context_.quota_tracker.quotas();
  queue_ = quotas.find(workload_.admission->queue);
  if (queue_ == kNone || !workload_.quota_usage || !workload_.quota_usage->is_after_preemption)
    return std::nullopt;
  const Charges& held = workload_.quota_usage->charges;
  quotas.charge(held, UsageView::AfterPreemption, -1);
  const absl::Cleanup restore = [&] { quotas.charge(held, UsageView::AfterPreemption, 1); };
  if (why_) note_brake(held);
  if (why_ || !may_evict(held)) return std::nullopt;
  plan.charges = held;
  std::optional<AdmissionPlan> found = try_evicting(std::move(plan));
  if (found) found->charges.clear();
  return found;
}

// A fault halts a whole gang, so small work gets such nodes first and a gang gets them last.
void AdmissionPlanner::mind_repairs(const Workload& spec, Placement& placement) {
  const Ledger& ledger = context_.ledger;
  const auto& repaired = context_.risky_nodes.repaired();
  // Where most nodes were repaired, as after an upgrade, that tells nothing.
  if (repaired.empty() || 2 * repaired.size() > ledger.node_limit()) return;
  const bool avoids = is_multi_node_gang(workload_, placement);
  const auto is_misplaced = [&](const Assignment& one) {
    return repaired.contains(one.node) == avoids;
  };
  if (std::ranges::none_of(placement.assignments, is_misplaced)) return;
  const NodeFit fit(ledger, *placement.assignments[0].member->profile->shape);
  const auto has_room = [&](NodeId node) { return fit.fits(node); };
  if (!avoids && std::ranges::none_of(repaired | std::views::keys, has_room)) return;

  std::vector<uint8_t> ranks(ledger.node_limit(), avoids ? 0 : 1);
  for (const NodeId node : repaired | std::views::keys) ranks[node] = avoids ? 1 : 0;
  Placement safer = context_.placer.place(
      spec, [&](const Member& member) { return context_.workloads.node_of(workload_, member); },
      nullptr, ranks);
  result_.steps += safer.steps;
  if (safer.assignments.size() >= placement.assignments.size())
    placement.assignments = std::move(safer.assignments);
}

}  // namespace muster::engine
