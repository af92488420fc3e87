// What the engine does for workloads that change size: it lets them grow, says which members should
// be their quorum, and looks ahead at their later steps.
#include <algorithm>

#include "engine/admission/other_quorum.h"
#include "engine/engine.h"
#include "engine/parts.h"
#include "engine/reservations/future_view.h"

namespace muster::engine {
namespace {

// One may be for the workload's own quorum, and one for those of its victims.
constexpr int kMostRegroupings = 2;
constexpr int64_t kStepsForOtherQuorum = 1'000'000;

WorkloadInfo with_root(const WorkloadInfo& workload, Group root) {
  Workload spec = workload.spec;
  spec.root = std::move(root);
  return {.spec = std::move(spec),
          .id = workload.id,
          .preemption_backoff = workload.preemption_backoff};
}

}  // namespace

void Engine::set_missing_replicas(WorkloadId service, size_t replicas, Time now) {
  parts_->kept_quota.set_replacements(service, replicas, now);
}

// For a workload that is about to lose its admission.
void Engine::keep_quota_for_replacement(WorkloadInfo& workload) {
  if (workload.spec.service == WorkloadId::None || !workload.admission || workload.eviction ||
      !workload.quota_usage)
    return;
  drop_runner(workload);
  parts_->queue_nodes.replace(workload.queue_nodes, {});
  parts_->kept_quota.keep(workload.spec.service, workload.quota_usage,
                          workload.spec.timing.grace_period);
}

const Blocker* Engine::waits_for_gang(const WorkloadInfo& workload) const {
  static const Blocker waits{Blocker::Kind::Held,
                             "is above the minimum of its workload, which starts first"};
  const WorkloadInfo* gang = parts_->workloads.gang_of(workload);
  return gang && !gang->may_grow() ? &waits : nullptr;
}

void Engine::review_increments(WorkloadId gang) {
  for (const WorkloadId id : parts_->workloads.increments_of(gang)) schedule_review(id);
}

// Returns whether the verdict is put off until other members are a quorum.
bool Engine::asks_for_regrouping(WorkloadInfo& workload, PlanResult& result, Time now,
                                 Decisions& decisions) {
  const size_t before = decisions.regroupings.size();
  if (workload.regroupings < kMostRegroupings && !(result.plan && result.plan->immediate)) {
    if (std::optional<std::vector<int>> ranks = other_quorum(workload, result, now)) {
      decisions.regroupings.push_back({workload.id, std::move(*ranks)});
    } else if (result.plan) {
      shrink_victims(*result.plan, decisions);
    }
  }
  const bool asks = decisions.regroupings.size() > before;
  workload.regroupings = asks ? workload.regroupings + 1 : 0;
  return asks;
}

// Members that fit as things are go before those that need victims.
std::optional<std::vector<int>> Engine::other_quorum(const WorkloadInfo& workload,
                                                     PlanResult& result, Time now) {
  if (!workload.spec.tree || !workload.awaits_first_placement) return std::nullopt;
  const PlanningWindow planning_window = parts_->reservations.window_for(workload.id, now);
  const int64_t last_step = result.steps + kStepsForOtherQuorum;
  const auto search = [&](bool may_evict) {
    return find_other_quorum(*workload.spec.tree, [&](Group root) {
      if (result.steps > last_step) return false;
      const WorkloadInfo trial = with_root(workload, std::move(root));
      AdmissionPlanner admission_planner(parts_->scheduling_context, trial, planning_window);
      const PlanResult answer = may_evict
                                    ? admission_planner.plan()
                                    : admission_planner.plan_at(AdmissionPlanner::QuotaMode::Free);
      result.steps += answer.steps;
      result.lacks_only_capacity &= answer.lacks_only_capacity;
      return answer.plan.has_value();
    });
  };
  std::optional<std::vector<int>> ranks = search(false);
  if (!ranks && !result.plan) ranks = search(true);
  return ranks;
}

// A victim that keeps some of its increments may do without the members that are in the way.
void Engine::shrink_victims(const AdmissionPlan& plan, Decisions& decisions) const {
  const WorkloadStore& workloads = parts_->workloads;
  const auto ids = plan.preemption.victims | std::views::keys;
  const absl::btree_set<WorkloadId> victims(ids.begin(), ids.end());
  const auto survives = [&](WorkloadId id) {
    return !victims.contains(id) && workloads.find(id)->started_at != kNever &&
           !workloads.find(id)->eviction;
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

// Its first step would run for nothing. An autoscaler may bring the nodes that are lacking.
std::optional<Refusal> Engine::obstacle_to_later_steps(const WorkloadInfo& workload, Time now) {
  for (const Group& step : *workload.spec.later_steps) {
    const WorkloadInfo trial = with_root(workload, step);
    if (AdmissionPlanner(parts_->scheduling_context, trial, {now})
            .plan_at(AdmissionPlanner::QuotaMode::Potential)
            .plan)
      continue;
    std::optional<Refusal> refusal = refusal_on_empty_cluster(trial, now);
    const bool may_scale = settings_.autoscaling.is_on || lists_wants();
    if (!refusal || (may_scale && refusal->lacks_capacity())) continue;
    refusal->later_step = step.name;
    return refusal;
  }
  return std::nullopt;
}

}  // namespace muster::engine
