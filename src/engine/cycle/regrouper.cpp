#include "engine/cycle/regrouper.h"

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <utility>

#include "engine/admission/admission_planner.h"
#include "engine/admission/feasibility.h"
#include "engine/admission/other_quorum.h"

namespace muster::engine {
namespace {

// One may be for the workload's own quorum, and one for the quorums of its victims.
constexpr int kMaxRegroupings = 2;
constexpr int64_t kStepsForOtherQuorum = 1'000'000;

}  // namespace

bool Regrouper::request_before_start(WorkloadInfo& workload, PlanResult& result, Time now,
                                     Decisions& decisions) const {
  const size_t before = decisions.regroupings.size();
  if (workload.regroupings < kMaxRegroupings && !(result.plan && result.plan->immediate)) {
    if (std::optional<std::vector<int>> ranks = other_quorum(workload, result, now)) {
      decisions.regroupings.push_back({workload.id, std::move(*ranks)});
    } else if (result.plan) {
      shrink_victims(*result.plan, decisions);
    }
  }
  const bool has_asked = decisions.regroupings.size() > before;
  workload.regroupings = has_asked ? workload.regroupings + 1 : 0;
  return has_asked;
}

// Returns the ranks to leave out. A quorum that fits without victims is preferred.
std::optional<std::vector<int>> Regrouper::other_quorum(const WorkloadInfo& workload,
                                                        PlanResult& result, Time now) const {
  if (!workload.spec.tree || !workload.awaits_first_placement) return std::nullopt;
  const PlanningWindow window = reservations_.window_for(workload.id, now);
  const int64_t last_step = result.steps + kStepsForOtherQuorum;
  const auto search = [&](bool may_evict) {
    return find_other_quorum(*workload.spec.tree, [&](Group root) {
      if (result.steps > last_step) return false;
      const WorkloadInfo trial = with_root(workload, std::move(root));
      AdmissionPlanner planner(context_, trial, window);
      const PlanResult answer = may_evict ? planner.plan() : planner.plan_at(QuotaMode::Free);
      result.steps += answer.steps;
      result.unmet_needs.reset();
      result.lacks_only_capacity &= answer.lacks_only_capacity;
      return answer.plan.has_value();
    });
  };
  std::optional<std::vector<int>> ranks = search(false);
  if (!ranks && !result.plan) ranks = search(true);
  return ranks;
}

// A victim with increments that survive may do without the members that are in the way.
void Regrouper::shrink_victims(const AdmissionPlan& plan, Decisions& decisions) const {
  const WorkloadStore& workloads = context_.workloads;
  const auto ids = plan.preemption.victims | std::views::keys;
  const absl::btree_set<WorkloadId> victims(ids.begin(), ids.end());
  const auto survives = [&](WorkloadId id) {
    return !victims.contains(id) && workloads.find(id)->may_grow();
  };
  NodeSet used;
  for (const Assignment& one : plan.preemption.placement.assignments) used.insert(one.node);
  for (const WorkloadId id : victims) {
    if (std::ranges::none_of(workloads.increments_of(id), survives)) continue;
    const WorkloadInfo& victim = *workloads.find(id);
    std::vector<int> ranks;
    victim.spec.root.for_each_member([&](const Member& member) {
      const NodeId node = workloads.node_of(victim, member);
      if (node != kNone && used.contains(node)) ranks.push_back(member.rank);
    });
    if (!ranks.empty()) decisions.regroupings.push_back({id, std::move(ranks)});
  }
}

void Regrouper::on_bind(const WorkloadInfo& workload) {
  const WorkloadInfo* gang = context_.workloads.gang_of(workload);
  if (gang && gang->is_partial_gang()) partial_gangs_.insert(gang->id);
}

std::vector<Decisions::Regrouping> Regrouper::take_requests() {
  std::vector<Decisions::Regrouping> requests;
  for (const WorkloadId id : std::exchange(partial_gangs_, {})) requests.push_back({id});
  return requests;
}

}  // namespace muster::engine
