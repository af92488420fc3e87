#include "engine/admission/admission_planner.h"

#include <algorithm>

#include "engine/placement/headroom.h"

namespace muster::engine {
namespace {

bool is_absent(const Member& member) { return member.late && member.pod == PodId::None; }

void drop_absent(Group& group) {
  std::erase_if(group.members, is_absent);
  for (Group& child : group.children) drop_absent(child);
}

}  // namespace

PlanResult AdmissionPlanner::plan() {
  const WorkloadId outer_focus = std::exchange(context_.current_workload, workload_.id);
  const CopyOnWrite<QueueBinding>& binding = workload_.spec.queue_binding;
  if (!binding) {
    result_.plan = weigh_unqueued();
  } else if (workload_.admission) {
    result_.plan = weigh_admitted();
  } else {
    QuotaForest& quotas = context_.quota_tracker.quotas();
    queue_ = quotas.find(binding->queue);
    if (why_) why_->queue = binding->queue;
    if (workload_.queue_handle && workload_.queue_handle->equivalence_class().flavor_options &&
        !binding->min_pods) {
      result_.plan =
          weigh_queued(workload_.spec, *workload_.queue_handle->equivalence_class().flavor_options);
    } else {
      result_.plan = weigh_queued(workload_.spec, FlavorOptions::of(workload_.spec, queue_, quotas,
                                                                    context_.settings.charging));
    }
    if (!result_.plan && binding->min_pods && !why_ && question_ != Question::Moves)
      result_.plan = weigh_fewer(*binding->min_pods);
  }
  if (!result_.plan && workload_.started_at != kNever && !why_) result_.plan = weigh_arrivals();
  if (result_.plan) result_.plan->start = window_.start;
  result_.lacks_only_capacity &= !result_.blocked_by_reservation && !workload_.spec.is_remote();
  context_.current_workload = outer_focus;
  return std::move(result_);
}

PlanResult AdmissionPlanner::plan_at(QuotaMode quota) {
  question_ = Question::Future;
  quota_ = quota;
  return plan();
}

PlanResult AdmissionPlanner::plan_with_moves() {
  question_ = Question::Moves;
  return plan();
}

std::optional<AdmissionPlan> AdmissionPlanner::weigh_unqueued() {
  result_.had_quota = true;
  AdmissionPlan plan;
  if (place_in_time(plan, why_)) return plan;
  if (why_) note_brake({});
  if (why_ || !may_evict({})) return std::nullopt;
  if (workload_.spec.root.minimum) return weigh_fewer(1);
  return try_evicting(std::move(plan));
}

std::optional<AdmissionPlan> AdmissionPlanner::weigh_admitted() {
  AdmissionPlan plan{.spec = std::make_unique<Workload>(context_.flavor_injector.apply(
                         workload_.spec, *workload_.admission, context_.quota_tracker.quotas()))};
  plan.preemption.placement = place(*plan.spec, why_);
  if (!plan.preemption.placement.assignments.empty()) return plan;
  return weigh_repair(std::move(plan));
}

// Late members that have come must not wait for room for those that have not.
std::optional<AdmissionPlan> AdmissionPlanner::weigh_arrivals() {
  bool has_absent = false;
  bool has_arrived = false;
  workload_.spec.root.for_each_member([&](const Member& member) {
    if (context_.workloads.node_of(workload_, member) == kNone)
      (is_absent(member) ? has_absent : has_arrived) = true;
  });
  if (!has_absent || !has_arrived) return std::nullopt;
  AdmissionPlan plan{.spec = std::make_unique<Workload>(
                         workload_.admission
                             ? context_.flavor_injector.apply(workload_.spec, *workload_.admission,
                                                              context_.quota_tracker.quotas())
                             : workload_.spec)};
  drop_absent(plan.spec->root);
  plan.preemption.placement = place(*plan.spec, nullptr);
  if (plan.preemption.placement.assignments.empty()) return std::nullopt;
  return plan;
}

std::optional<AdmissionPlan> AdmissionPlanner::weigh_fewer(int fewest) {
  return most_members(fewest, [&](std::unique_ptr<Workload> part) {
    if (queue_ == kNone) return try_evicting({.spec = std::move(part)});
    return weigh_queued(*part, FlavorOptions::of(*part, queue_, context_.quota_tracker.quotas(),
                                                 context_.settings.charging));
  });
}

// The plan for the most members that have one, by bisection. Only a workload of one pod set may
// have fewer.
std::optional<AdmissionPlan> AdmissionPlanner::most_members(int fewest, PlanOf plan_of) {
  const Group& whole = workload_.spec.root;
  const auto unplaced = [&](const Member& member) {
    return context_.workloads.node_of(workload_, member) == kNone;
  };
  const int step =
      whole.topology_request.slices.empty() ? 1 : whole.topology_request.slices[0].size;
  int low = (fewest + step - 1) / step;
  int high = static_cast<int>(std::ranges::count_if(whole.members, unplaced)) / step;
  std::optional<AdmissionPlan> best;
  while (low <= high) {
    const int middle = low + (high - low + 1) / 2;
    auto part = std::make_unique<Workload>(workload_.spec);
    part->root.minimum.reset();
    std::erase_if(part->root.members, [&, seats = middle * step](const Member& member) mutable {
      return unplaced(member) && seats-- <= 0;
    });
    if (std::optional<AdmissionPlan> plan = plan_of(std::move(part))) {
      best = std::move(plan);
      low = middle + 1;
    } else {
      high = middle - 1;
    }
  }
  return best;
}

bool AdmissionPlanner::may_evict_own_increments() const {
  return workload_.partial_since != kNever &&
         context_.workloads.has_running_increments(workload_.id);
}

bool AdmissionPlanner::may_evict(const Charges& charges) {
  const Workload& spec = workload_.spec;
  const QuotaForest& quotas = context_.quota_tracker.quotas();
  if (question_ == Question::Moves) return quotas.fits(charges);
  if (question_ == Question::Future) return false;
  if (may_evict_own_increments()) return true;
  // A gang that is broken may be released, and its growth with it.
  const WorkloadInfo* gang = context_.workloads.gang_of(workload_);
  if (workload_.preemption_backoff.is_active || !spec.preempts ||
      (gang && gang->partial_since != kNever))
    return false;
  // Where all that stands in its way is leaving already, it needs no victim, only a promise.
  const bool some_leave = !context_.ledger.leaving().empty();
  if (queue_ == kNone)
    return context_.candidates.may_have_victims(queue_, spec.pod_priority) ||
           (spec.pod_priority > 0 && some_leave);
  const PreemptionPolicy& policy = quotas.queue(queue_).preemption;
  if (const Time patient_until = spec.created + policy.delay;
      policy.delay > Duration::zero() && window_.start < patient_until) {
    result_.may_evict_at = std::chrono::ceil<std::chrono::seconds>(patient_until);
    return false;
  }
  const bool is_within_quota =
      quotas.ownership(charges, quotas.top_branch(queue_)) != QuotaOwnership::Borrowed;
  const bool may_find_room =
      context_.candidates.may_have_victims(queue_, spec.pod_priority, is_within_quota) ||
      (policy.evicts_queued_work() && some_leave);
  return (may_find_room && quotas.fits(charges, UsageView::AfterPreemption)) ||
         context_.candidates.may_have_quota_victims(queue_, spec.priority, charges);
}

// Victims have about as many accelerators as the work that they make room for.
void AdmissionPlanner::note_brake(const Charges& charges) {
  const Brake& brake = context_.brake;
  if (!brake.pauses().evictions && !brake.cap()) return;
  if (brake.allows_eviction(size_of(workload_.spec).thousandths) || !may_evict(charges)) return;
  why_->braking = brake.pauses().evictions ? Refusal::Braking::Paused : Refusal::Braking::Capped;
}

Placement AdmissionPlanner::place(const Workload& spec, Refusal* why) {
  const auto node_of = [&](const Member& member) {
    return context_.workloads.node_of(workload_, member);
  };
  Placement placement = context_.placer.place(spec, node_of, why);
  if (question_ == Question::Start && !placement.assignments.empty()) {
    mind_repairs(spec, placement);
    if (workload_.started_at == kNever) leave_headroom(context_.placer, spec, node_of, placement);
  }
  result_.steps += placement.steps;
  std::ranges::move(placement.pod_counts, std::back_inserter(result_.pod_counts));
  return placement;
}

}  // namespace muster::engine
