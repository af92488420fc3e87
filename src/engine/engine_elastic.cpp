// What the engine does for workloads that change size: it lets them grow, says which members should
// be their quorum, and looks ahead at their later steps.
#include <algorithm>

#include "engine/admission/other_quorum.h"
#include "engine/engine.h"
#include "engine/parts.h"
#include "engine/timeline/sweep.h"

namespace muster::engine {
namespace {

// One may be for the workload's own quorum, and one for those of its victims.
constexpr int kMostRegroupings = 2;
constexpr int64_t kStepsForOtherQuorum = 1'000'000;

Work with_root(const Work& work, Group root) {
  Workload spec = work.spec;
  spec.root = std::move(root);
  return {.spec = std::move(spec), .id = work.id, .restraint = work.restraint};
}

}  // namespace

void Engine::set_vacant_replicas(WorkloadId service, size_t replicas, Time now) {
  parts_->kept_quota.set_vacancies(service, replicas, now);
}

// For a workload that is about to lose its admission.
void Engine::keep_quota_for_replacement(Work& work) {
  if (work.spec.service == WorkloadId::None || !work.admission || work.eviction || !work.holding)
    return;
  drop_runner(work);
  parts_->queue_nodes.replace(work.nodes, {});
  parts_->kept_quota.keep(work.spec.service, work.holding, work.spec.timing.grace_period);
}

const Blocker* Engine::waits_for_gang(const Work& work) const {
  static const Blocker waits{Blocker::Kind::Held,
                             "is above the minimum of its workload, which starts first"};
  const Work* gang = parts_->works.gang_of(work);
  return gang && !gang->may_grow() ? &waits : nullptr;
}

void Engine::review_increments(WorkloadId gang) {
  for (const WorkloadId id : parts_->works.increments_of(gang)) schedule_review(id);
}

// Returns whether the verdict is put off until other members are a quorum.
bool Engine::asks_for_regrouping(Work& work, Verdict& verdict, Time now, Decisions& decisions) {
  const size_t before = decisions.regroupings.size();
  if (work.regroupings < kMostRegroupings && !(verdict.plan && verdict.plan->immediate)) {
    if (std::optional<std::vector<int>> ranks = other_quorum(work, verdict, now)) {
      decisions.regroupings.push_back({work.id, std::move(*ranks)});
    } else if (verdict.plan) {
      shrink_victims(*verdict.plan, decisions);
    }
  }
  const bool asks = decisions.regroupings.size() > before;
  work.regroupings = asks ? work.regroupings + 1 : 0;
  return asks;
}

// Members that fit as things are go before those that need victims.
std::optional<std::vector<int>> Engine::other_quorum(const Work& work, Verdict& verdict, Time now) {
  if (!work.spec.tree || !work.is_untouched) return std::nullopt;
  const Outlook outlook = parts_->timeline.outlook_for(work.id, now);
  const int64_t last_step = verdict.steps + kStepsForOtherQuorum;
  const auto search = [&](bool may_evict) {
    return find_other_quorum(*work.spec.tree, [&](Group root) {
      if (verdict.steps > last_step) return false;
      const Work trial = with_root(work, std::move(root));
      Judge judge(parts_->scene, trial, outlook);
      const Verdict answer = may_evict ? judge.weigh() : judge.foresee(Judge::Quota::Free);
      verdict.steps += answer.steps;
      verdict.lacks_only_room &= answer.lacks_only_room;
      return answer.plan.has_value();
    });
  };
  std::optional<std::vector<int>> ranks = search(false);
  if (!ranks && !verdict.plan) ranks = search(true);
  return ranks;
}

// A victim that keeps some of its increments may do without the members that are in the way.
void Engine::shrink_victims(const Plan& plan, Decisions& decisions) const {
  const Works& works = parts_->works;
  const auto ids = plan.preemption.victims | std::views::keys;
  const absl::btree_set<WorkloadId> victims(ids.begin(), ids.end());
  const auto survives = [&](WorkloadId id) {
    return !victims.contains(id) && works.find(id)->since != kNever && !works.find(id)->eviction;
  };
  NodeSet used;
  for (const Assignment& one : plan.preemption.placement.assignments) used.insert(one.node);
  for (const WorkloadId id : victims) {
    if (std::ranges::none_of(works.increments_of(id), survives)) continue;
    const Work& victim = *works.find(id);
    std::vector<int> ranks;
    victim.spec.root.for_each_member([&](const Member& member) {
      const NodeId node = works.node_of(victim, member);
      if (node != kNone && used.contains(node)) ranks.push_back(member.rank);
    });
    if (!ranks.empty()) decisions.regroupings.push_back({id, std::move(ranks)});
  }
}

// Its first step would run for nothing. An autoscaler may bring the nodes that are lacking.
std::optional<Refusal> Engine::obstacle_to_later_steps(const Work& work, Time now) {
  for (const Group& step : *work.spec.later_steps) {
    const Work trial = with_root(work, step);
    if (Judge(parts_->scene, trial, {now}).foresee(Judge::Quota::Potential).plan) continue;
    std::optional<Refusal> refusal = refusal_on_empty_cluster(trial, now);
    const bool may_scale = settings_.autoscaling.is_on || lists_wants();
    if (!refusal || (may_scale && refusal->lacks_room())) continue;
    refusal->later_step = step.name;
    return refusal;
  }
  return std::nullopt;
}

}  // namespace muster::engine
