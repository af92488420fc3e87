#include "engine/admission/judge.h"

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

Verdict Judge::weigh() {
  const WorkloadId outer_focus = std::exchange(scene_.focus, work_.id);
  const Boxed<Enrolment>& enrolment = work_.spec.enrolment;
  if (!enrolment) {
    verdict_.plan = weigh_unqueued();
  } else if (work_.admission) {
    verdict_.plan = weigh_admitted();
  } else {
    QuotaForest& quotas = scene_.treasury.quotas();
    queue_ = quotas.find(enrolment->queue);
    if (why_) why_->queue = enrolment->queue;
    if (work_.place && work_.place->line().price && !enrolment->fewest) {
      verdict_.plan = weigh_queued(work_.spec, *work_.place->line().price);
    } else {
      verdict_.plan =
          weigh_queued(work_.spec, Price::of(work_.spec, queue_, quotas, scene_.settings.charging));
    }
    if (!verdict_.plan && enrolment->fewest && !why_ && question_ != Question::Moves)
      verdict_.plan = weigh_fewer(*enrolment->fewest);
  }
  if (!verdict_.plan && work_.since != kNever && !why_) verdict_.plan = weigh_arrivals();
  if (verdict_.plan) verdict_.plan->start = outlook_.start;
  verdict_.lacks_only_room &= !verdict_.held_back && !work_.spec.is_remote();
  scene_.focus = outer_focus;
  return std::move(verdict_);
}

Verdict Judge::foresee(Quota quota) {
  question_ = Question::Future;
  quota_ = quota;
  return weigh();
}

Verdict Judge::weigh_moves() {
  question_ = Question::Moves;
  return weigh();
}

std::optional<Plan> Judge::weigh_unqueued() {
  verdict_.had_quota = true;
  Plan plan;
  if (place_in_time(plan, why_)) return plan;
  if (why_) note_brake({});
  if (why_ || !may_evict({})) return std::nullopt;
  if (work_.spec.root.minimum) return weigh_fewer(1);
  return try_evicting(std::move(plan));
}

std::optional<Plan> Judge::weigh_admitted() {
  Plan plan{.spec = std::make_unique<Workload>(
                scene_.flavoring.apply(work_.spec, *work_.admission, scene_.treasury.quotas()))};
  plan.preemption.placement = place(*plan.spec, why_);
  if (!plan.preemption.placement.assignments.empty()) return plan;
  return weigh_repair(std::move(plan));
}

// Late members that have come must not wait for room for those that have not.
std::optional<Plan> Judge::weigh_arrivals() {
  bool has_absent = false;
  bool has_arrived = false;
  work_.spec.root.for_each_member([&](const Member& member) {
    if (scene_.works.node_of(work_, member) == kNone)
      (is_absent(member) ? has_absent : has_arrived) = true;
  });
  if (!has_absent || !has_arrived) return std::nullopt;
  Plan plan{.spec = std::make_unique<Workload>(
                work_.admission
                    ? scene_.flavoring.apply(work_.spec, *work_.admission, scene_.treasury.quotas())
                    : work_.spec)};
  drop_absent(plan.spec->root);
  plan.preemption.placement = place(*plan.spec, nullptr);
  if (plan.preemption.placement.assignments.empty()) return std::nullopt;
  return plan;
}

std::optional<Plan> Judge::weigh_fewer(int fewest) {
  return most_members(fewest, [&](std::unique_ptr<Workload> part) {
    if (queue_ == kNone) return try_evicting({.spec = std::move(part)});
    return weigh_queued(
        *part, Price::of(*part, queue_, scene_.treasury.quotas(), scene_.settings.charging));
  });
}

// The plan for the most members that have one, by bisection. Only a workload of one pod set may
// have fewer.
std::optional<Plan> Judge::most_members(int fewest, PlanOf plan_of) {
  const Group& whole = work_.spec.root;
  const auto unplaced = [&](const Member& member) {
    return scene_.works.node_of(work_, member) == kNone;
  };
  const int step = whole.wish.slices.empty() ? 1 : whole.wish.slices[0].size;
  int low = (fewest + step - 1) / step;
  int high = static_cast<int>(std::ranges::count_if(whole.members, unplaced)) / step;
  std::optional<Plan> best;
  while (low <= high) {
    const int middle = low + (high - low + 1) / 2;
    auto part = std::make_unique<Workload>(work_.spec);
    part->root.minimum.reset();
    std::erase_if(part->root.members, [&, seats = middle * step](const Member& member) mutable {
      return unplaced(member) && seats-- <= 0;
    });
    if (std::optional<Plan> plan = plan_of(std::move(part))) {
      best = std::move(plan);
      low = middle + 1;
    } else {
      high = middle - 1;
    }
  }
  return best;
}

bool Judge::may_evict_own_increments() const {
  return work_.broken_since != kNever && scene_.works.has_running_increments(work_.id);
}

bool Judge::may_evict(const Charges& charges) {
  const Workload& spec = work_.spec;
  const QuotaForest& quotas = scene_.treasury.quotas();
  if (question_ == Question::Moves) return quotas.fits(charges);
  if (question_ == Question::Future) return false;
  if (may_evict_own_increments()) return true;
  // A gang that is broken may be released, and its growth with it.
  const Work* gang = scene_.works.gang_of(work_);
  if (work_.restraint.holds || !spec.preempts || (gang && gang->broken_since != kNever))
    return false;
  // Where all that stands in its way is leaving already, it needs no victim, only a promise.
  const bool some_leave = !scene_.ledger.leaving().empty();
  if (queue_ == kNone)
    return scene_.runners.may_yield_to(queue_, spec.pod_priority) ||
           (spec.pod_priority > 0 && some_leave);
  const PreemptionPolicy& policy = quotas.queue(queue_).preemption;
  if (const Time patient_until = spec.created + policy.delay;
      policy.delay > Duration::zero() && outlook_.start < patient_until) {
    verdict_.may_evict_at = std::chrono::ceil<std::chrono::seconds>(patient_until);
    return false;
  }
  const bool is_within_quota =
      quotas.tenure(charges, quotas.top_branch(queue_)) != Tenure::Borrowed;
  const bool may_find_room =
      scene_.runners.may_yield_to(queue_, spec.pod_priority, is_within_quota) ||
      (policy.evicts_queued_work() && some_leave);
  return (may_find_room && quotas.fits(charges, Tense::Future)) ||
         scene_.runners.may_yield_quota_to(queue_, spec.priority, charges);
}

// Victims have about as many accelerators as the work that they make room for.
void Judge::note_brake(const Charges& charges) {
  const Brake& brake = scene_.brake;
  if (!brake.pauses().evictions && !brake.cap()) return;
  if (brake.lets_evict(size_of(work_.spec).thousandths) || !may_evict(charges)) return;
  why_->braking = brake.pauses().evictions ? Refusal::Braking::Paused : Refusal::Braking::Capped;
}

Placement Judge::place(const Workload& spec, Refusal* why) {
  const auto node_of = [&](const Member& member) { return scene_.works.node_of(work_, member); };
  Placement placement = scene_.placer.place(spec, node_of, why);
  if (question_ == Question::Start && !placement.assignments.empty()) {
    mind_repairs(spec, placement);
    if (work_.since == kNever) leave_headroom(scene_.placer, spec, node_of, placement);
  }
  verdict_.steps += placement.steps;
  std::ranges::move(placement.tallies, std::back_inserter(verdict_.tallies));
  return placement;
}

}  // namespace muster::engine
