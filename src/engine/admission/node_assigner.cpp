#include "engine/admission/node_assigner.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "engine/admission/queue_packing.h"
#include "engine/admission/repaired_nodes.h"
#include "engine/fit/node_fit.h"
#include "engine/ledger/transaction.h"
#include "engine/placement/headroom.h"
#include "engine/reservations/defragment.h"
#include "engine/reservations/reservation_mask.h"

namespace muster::engine {
namespace {

using FiveMinutes = std::chrono::duration<int64_t, std::ratio<300>>;

std::vector<NodeFit> fits_of(const Ledger& ledger, const Workload& spec) {
  std::vector<NodeFit> fits;
  const PodShape* last = nullptr;
  spec.root.for_each_member([&](const Member& member) {
    if (const PodShape* shape = member.profile->shape.get(); std::exchange(last, shape) != shape)
      fits.emplace_back(ledger, *shape);
  });
  return fits;
}

bool is_within_eviction_cap(const SchedulingContext& context, std::span<const Victim> victims) {
  if (!context.brake.cap() || victims.empty()) return true;
  AcceleratorCount evicted;
  for (const Victim& victim : victims)
    context.workloads.count_accelerators(*victim.candidate->workload, evicted);
  return context.brake.allows_eviction(evicted.thousandths());
}

}  // namespace

Placement NodeAssigner::place(const Workload& spec, Refusal* why) {
  const WorkloadInfo& workload = request_.workload;
  const auto node_of = context_.workloads.member_nodes(workload);
  Placement placement = context_.placer.place(spec, node_of, why);
  if (request_.goal == PlanRequest::Goal::StartNow && !placement.assignments.empty()) {
    result_.steps += steer_by_repaired_nodes(context_, workload, spec, placement);
    if (!workload.has_started()) leave_headroom(context_.placer, spec, node_of, placement);
  }
  result_.steps += placement.steps;
  std::ranges::move(placement.pod_counts, std::back_inserter(result_.pod_counts));
  return placement;
}

void NodeAssigner::place_packed(AdmissionPlan& plan, Refusal* why) {
  plan.preemption.placement = place(spec_of(plan), why);
  result_.steps += pack_onto_queue_nodes(context_, request_, plan);
}

void NodeAssigner::record_unmet_need(const Workload& spec, const Placement& placement) {
  std::optional<CapacityNeed> need;
  if (request_.is_for_start() && result_.unmet_needs && !placement.found())
    need = context_.placer.unmet_need(spec, context_.workloads.member_nodes(request_.workload));
  if (!need) return result_.unmet_needs.reset();
  result_.unmet_needs->push_back(std::move(*need));
}

// Most placements touch no reservation, so the first try ignores them.
bool NodeAssigner::place_around_reservations(AdmissionPlan& plan, Refusal* why) {
  using Mode = BackfillPolicy::BackfillMode;
  place_packed(plan, why);
  Placement& placement = plan.preemption.placement;
  record_unmet_need(spec_of(plan), placement);
  if (!placement.found() || request_.window.ahead.empty()) return placement.found();

  const bool starts_now = request_.goal == PlanRequest::Goal::StartNow;
  const Placement unmasked = std::exchange(placement, {});
  const BackfillPolicy policy(context_, spec_of(plan), plan.charges, request_.window);
  const Reservation* obstacle = nullptr;
  ProtectedReservations reservations;
  for (const Mode mode : {Mode::AvoidAll, Mode::PassOutranked, Mode::Guest}) {
    if (mode != Mode::AvoidAll && !starts_now) break;
    if (const auto before = std::exchange(reservations, policy.protected_reservations(mode));
        obstacle && before == reservations)
      continue;
    obstacle = place_around(reservations, plan, unmasked);
    if (obstacle) continue;
    plan.overrides_reservation = mode != Mode::AvoidAll;
    plan.backfills = mode == Mode::Guest || (starts_now && policy.backfills(placement));
    return true;
  }
  result_.blocked_by_reservation = true;
  if (why) why->would_delay = context_.workloads.find(obstacle->id)->spec.name;
  return false;
}

const Reservation* NodeAssigner::place_around(const ProtectedReservations& reservations,
                                              AdmissionPlan& plan, const Placement& unmasked) {
  const PlanningWindow& window = request_.window;
  if (request_.quota_mode == QuotaMode::Free) {
    const ProtectedReservations owed = BackfillPolicy(context_, spec_of(plan), plan.charges, window)
                                           .with_protected_quota(reservations);
    if (const Reservation* deprived =
            deprived_of_quota(context_.quota_tracker, owed, window.start, plan.charges))
      return deprived;
  }
  plan.preemption.placement = unmasked;
  const Reservation* touched = first_touched(reservations, unmasked);
  if (!touched) return nullptr;

  const std::vector<NodeFit> fits = fits_of(context_.ledger, spec_of(plan));
  const bool is_exclusive = std::ranges::any_of(unmasked.assignments, [](const Assignment& one) {
    return one.member->profile->shape->has_exclusive_topology();
  });
  const ReservationMask mask(context_.ledger, reservations, window.start, [&](NodeId node) {
    return is_exclusive ||
           std::ranges::any_of(fits, [&](const NodeFit& fit) { return fit.copies(node) > 0; });
  });
  result_.steps += mask.steps();
  place_packed(plan, nullptr);
  return plan.preemption.placement.found() ? nullptr : touched;
}

bool NodeAssigner::may_evict_own_increments() const {
  const WorkloadInfo& workload = request_.workload;
  return workload.is_partial_gang() && context_.workloads.has_running_increments(workload.id);
}

bool NodeAssigner::is_search_put_off() {
  const SearchBackoff& backoff = *request_.workload.search_backoff;
  const Time now = request_.window.start;
  if (!request_.is_for_start() || backoff.until <= now || !context_.retry_budget.is_empty(now) ||
      context_.quota_tracker.quotas().share(request_.queue) < backoff.share)
    return false;
  retry_at(backoff.until);
  return true;
}

// Each such moment has all inadmissible work tried again, so rounding keeps them few.
void NodeAssigner::retry_at(Time time) {
  if (time != kNever)
    result_.may_evict_at =
        std::min<Time>(result_.may_evict_at, std::chrono::ceil<FiveMinutes>(time));
}

bool NodeAssigner::may_preempt(const Charges& charges) {
  const WorkloadInfo& workload = request_.workload;
  const Workload& spec = workload.spec;
  const QueueId queue = request_.queue;
  const QuotaForest& quotas = context_.quota_tracker.quotas();
  if (request_.goal == PlanRequest::Goal::Defragment) return quotas.fits(charges);
  if (request_.goal == PlanRequest::Goal::StartLater) return false;
  if (may_evict_own_increments()) return true;
  if (request_.is_for_start() && workload.queue_handle &&
      workload.queue_handle->sub_queue->is_backing_off)
    return false;
  // A partial gang may yet be evicted, and its increments with it.
  const WorkloadInfo* gang = context_.workloads.gang_of(workload);
  if (workload.preemption_backoff.is_active || !spec.preempts || (gang && gang->is_partial_gang()))
    return false;

  // If all that is in the way is leaving already, the workload needs no victim and only waits.
  const bool some_leave = !context_.ledger.leaving().empty();
  const CandidateIndex& candidates = context_.candidates;
  if (queue == kNone)
    return candidates.may_have_victims(queue, spec.pod_priority) ||
           (spec.pod_priority > 0 && some_leave);
  const PreemptionPolicy& policy = quotas.queue(queue).preemption;
  if (const Time delayed_until = spec.created + policy.delay;
      policy.delay > Duration::zero() && request_.window.start < delayed_until) {
    result_.may_evict_at = std::chrono::ceil<std::chrono::seconds>(delayed_until);
    return false;
  }
  const bool is_within_quota =
      quotas.ownership(charges, quotas.top_branch(queue)) != QuotaOwnership::Borrowed;
  if (!is_within_quota && is_search_put_off()) return false;
  const bool may_free_nodes =
      candidates.may_have_victims(queue, spec.pod_priority, is_within_quota) ||
      (policy.evicts_queued_work() && some_leave);
  return (may_free_nodes && quotas.fits(charges, UsageView::AfterPreemption)) ||
         candidates.may_have_quota_victims(queue, spec.priority, charges);
}

bool NodeAssigner::should_preempt(const Charges& charges) {
  if (!request_.why) return may_preempt(charges);
  const Brake& brake = context_.brake;
  const bool is_paused = brake.pauses().evictions;
  // Victims have about as many accelerators as the work that they make way for.
  if ((is_paused || brake.cap()) &&
      !brake.allows_eviction(size_of(request_.workload.spec).thousandths) && may_preempt(charges))
    request_.why->braking = is_paused ? Refusal::Braking::Paused : Refusal::Braking::Capped;
  return false;
}

std::optional<AdmissionPlan> NodeAssigner::preempt(AdmissionPlan plan) {
  const WorkloadInfo& workload = request_.workload;
  const PlanningWindow& window = request_.window;
  const Workload& spec = spec_of(plan);
  if (const PlacementRequest wanted =
          context_.placer.read(spec, context_.workloads.member_nodes(workload));
      wanted.invalid || wanted.pods.empty())
    return std::nullopt;

  // Moved work is placed under the same mask, and this workload's time limit does not bound it.
  const bool moves = request_.goal == PlanRequest::Goal::Defragment;
  const BackfillPolicy policy(context_, spec, plan.charges, window);
  const ProtectedReservations reservations =
      moves ? overlapping(window, kNever)
            : policy.protected_reservations(BackfillPolicy::BackfillMode::PassOutranked);
  const ProtectedReservations owed = policy.with_protected_quota(reservations);
  const ReservationMask mask(context_.ledger, reservations, window.start);
  const auto accepts = [&](std::span<const Victim> victims, const Placement& placement) {
    if (!is_within_eviction_cap(context_, victims)) return false;
    if (!moves) return !takes_reserved_quota(owed, victims, plan.charges);
    auto places = plan_moves(context_, victims, placement, window.start, result_.steps);
    if (places) plan.moves = std::move(*places);
    return places.has_value();
  };

  std::optional<Preemption> found;
  {
    // The search reads the plan's charges until it is destroyed.
    const Time waiting_since = workload.is_waiting ? workload.waiting_since : window.start;
    const WorkloadId repaired = may_evict_own_increments() ? workload.id : WorkloadId::None;
    VictimSearch search(
        context_, workload,
        {{spec, request_.queue}, plan.charges, window.start, waiting_since, moves, repaired},
        {mask, accepts});
    found = search.run();
    retry_at(search.worthwhile_at());
    result_.lacks_only_capacity &= search.could_have_quota();
    result_.steps += search.steps() + mask.steps();
  }
  result_.found_no_victims |= !found;
  result_.blocked_by_reservation |= !found && !reservations.empty();
  if (!found) return std::nullopt;
  plan.preemption = std::move(*found);
  // A preemption with nothing to wait for would end at once, and be planned again without end. An
  // admitted workload has no quota to wait for, since its charges are counted already.
  plan.immediate = plan.preemption.victims.empty() && plan.preemption.awaited.empty() &&
                   (workload.admission ||
                    context_.quota_tracker.quotas().fits(plan.charges, UsageView::Current));
  plan.overrides_reservation = true;
  return plan;
}

// During a search for victims, `charges` are counted already and the victims' charges are not. A
// victim that was to end in time for a reservation must not count as giving its quota back twice.
// What the workload takes over from any other victim was no reservation's to count on.
bool NodeAssigner::takes_reserved_quota(const ProtectedReservations& reservations,
                                        std::span<const Victim> victims, Charges charges) const {
  if (reservations.empty()) return false;
  const Time now = request_.window.start;
  Time last_start = now;
  for (const Reservation* reservation : reservations)
    last_start = std::max(last_start, reservation->start);
  Charges counted_on;
  for (const Victim& victim : victims) {
    const Time end = victim.candidate->workload->expected_end;
    if (end != kEndsOnDemand && end <= last_start) {
      add_to(counted_on, *victim.candidate->charges);
      continue;
    }
    for (const Charge& held : *victim.candidate->charges) {
      auto* own = std::ranges::find(charges, held.cell, &Charge::cell);
      if (own != charges.end() && (own->amount -= held.amount) <= 0) charges.erase(own);
    }
  }
  if (charges.empty()) return false;
  QuotaForest& quotas = context_.quota_tracker.quotas();
  const auto simulate = [&](int sign) {
    quotas.charge(charges, UsageView::AfterPreemption, -sign);
    quotas.charge(counted_on, UsageView::AfterPreemption, sign);
  };
  simulate(1);
  const bool takes =
      deprived_of_quota(context_.quota_tracker, reservations, now, charges) != nullptr;
  simulate(-1);
  return takes;
}

std::optional<AdmissionPlan> NodeAssigner::reclaim_queue_nodes(const AdmissionPlan& plan) {
  if (!should_reclaim_queue_nodes(context_, request_, plan) || !may_preempt(plan.charges))
    return std::nullopt;
  Ledger& ledger = context_.ledger;
  const QueueNodes::Counts& own = context_.queue_nodes.endless_of(request_.queue);
  Transaction only_own(ledger);
  for (NodeId node = 0; node < ledger.node_limit(); ++node) {
    if (ledger.exists(node) && !own.contains(node)) only_own.add(block_node(node));
  }
  std::optional<AdmissionPlan> packed =
      preempt({.admission = std::make_unique<Admission>(*plan.admission),
               .charges = plan.charges,
               .spec = std::make_unique<Workload>(*plan.spec)});
  if (!packed) return std::nullopt;
  // A preemption that waits for nothing would be withdrawn and planned again without end.
  const Preemption& how = packed->preemption;
  if (how.evicts_own_work() || (how.victims.empty() && how.awaited.empty())) return std::nullopt;
  return packed;
}

}  // namespace muster::engine
