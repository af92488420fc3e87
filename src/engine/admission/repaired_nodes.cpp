#include "engine/admission/repaired_nodes.h"

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "engine/fit/node_fit.h"

namespace muster::engine {

bool is_multi_node_gang(const WorkloadInfo& workload, const Placement& placement) {
  const Group& root = workload.spec.root;
  if (root.minimum || root.size() < 2) return false;
  const auto is_apart = [&](const Assignment& one) {
    return one.node != placement.assignments[0].node;
  };
  return workload.has_started() || std::ranges::any_of(placement.assignments, is_apart);
}

int64_t steer_by_repaired_nodes(const SchedulingContext& context, const WorkloadInfo& workload,
                                const Workload& spec, Placement& placement) {
  const Ledger& ledger = context.ledger;
  const auto& repaired = context.risky_nodes.repaired();
  // When most nodes were repaired, as after an upgrade, a repair says nothing about a node.
  if (repaired.empty() || 2 * repaired.size() > ledger.node_limit()) return 0;
  const bool avoids = is_multi_node_gang(workload, placement);
  const auto is_misplaced = [&](const Assignment& one) {
    return repaired.contains(one.node) == avoids;
  };
  if (std::ranges::none_of(placement.assignments, is_misplaced)) return 0;
  const NodeFit fit(ledger, *placement.assignments[0].member->profile->shape);
  const auto fits = [&](NodeId node) { return fit.fits(node); };
  if (!avoids && std::ranges::none_of(repaired | std::views::keys, fits)) return 0;

  std::vector<NodeId> first;
  if (!avoids) std::ranges::copy(repaired | std::views::keys, std::back_inserter(first));
  const int rank_if_repaired = avoids ? 2 : 0;
  const auto rank_of = [&](NodeId node) { return repaired.contains(node) ? rank_if_repaired : 1; };
  const NodeRanks ranks{rank_of, first};
  Placement safer =
      context.placer.place(spec, context.workloads.member_nodes(workload), nullptr, &ranks);
  if (safer.assignments.size() >= placement.assignments.size())
    placement.assignments = std::move(safer.assignments);
  return safer.steps;
}

}  // namespace muster::engine
