// The judge's questions about nodes and victims, asked around the reservations.
#include <algorithm>

#include "engine/admission/admission_planner.h"
#include "engine/reservations/defragment.h"

namespace muster::engine {
namespace {

using Stance = BackfillPolicy::BackfillMode;
using FiveMinutes = std::chrono::duration<int64_t, std::ratio<300>>;

std::vector<NodeFit> fits_of(const Ledger& ledger, const Workload& workload) {
  std::vector<NodeFit> fits;
  const PodShape* last = nullptr;
  workload.root.for_each_member([&](const Member& member) {
    if (const PodShape* shape = member.profile->shape.get(); std::exchange(last, shape) != shape) {
      fits.emplace_back(ledger, *shape);
    }
  });
  return fits;
}

bool is_within_cap(const SchedulingContext& context, std::span<const Victim> victims) {
  if (!context.brake.cap() || victims.empty()) return true;
  AcceleratorCount eviction_cost;
  for (const Victim& victim : victims)
    context.workloads.count_accelerators(*victim.candidate->workload, eviction_cost);
  return context.brake.allows_eviction(eviction_cost.thousandths());
}

}  // namespace

// Most placements touch no reservation, so the first try is made without a thought for them.
bool AdmissionPlanner::place_in_time(AdmissionPlan& plan, Refusal* why) {
  const Workload& spec = spec_of(plan);
  Placement& placement = plan.preemption.placement = place(spec, why);
  keep_to_own_nodes(plan);
  if (!placement.found() || window_.ahead.empty()) return placement.found();

  const Placement unshielded = std::exchange(placement, {});
  const BackfillPolicy backfill_policy(context_, spec, plan.charges, window_);
  const Reservation* obstacle = nullptr;
  ProtectedReservations reservations;
  for (const Stance backfill_mode : {Stance::AvoidAll, Stance::PassOutranked, Stance::Guest}) {
    if (backfill_mode != Stance::AvoidAll && question_ != Question::Start) break;
    if (const ProtectedReservations before =
            std::exchange(reservations, backfill_policy.protected_reservations(backfill_mode));
        obstacle && before == reservations)
      continue;
    obstacle = place_around(reservations, plan, unshielded);
    if (obstacle) continue;
    plan.overrides_reservation = backfill_mode != Stance::AvoidAll;
    plan.backfills = backfill_mode == Stance::Guest ||
                     (question_ == Question::Start && backfill_policy.backfills(placement));
    return true;
  }
  result_.blocked_by_reservation = true;
  if (why) why->would_delay = context_.workloads.find(obstacle->id)->spec.name;
  return false;
}

// Returns a reservation that is in the way, if it does not succeed.
const Reservation* AdmissionPlanner::place_around(const ProtectedReservations& reservations,
                                                  AdmissionPlan& plan,
                                                  const Placement& unshielded) {
  if (quota_ == QuotaMode::Free) {
    const ProtectedReservations owed =
        BackfillPolicy(context_, spec_of(plan), plan.charges, window_)
            .with_protected_quota(reservations);
    const Reservation* deprived =
        deprived_of_quota(context_.quota_tracker, owed, window_.start, plan.charges);
    if (deprived) return deprived;
  }
  Placement& placement = plan.preemption.placement = unshielded;
  const Reservation* touched = first_touched(reservations, unshielded);
  if (!touched) return nullptr;
  const std::vector<NodeFit> fits = fits_of(context_.ledger, spec_of(plan));
  const bool is_exclusive = std::ranges::any_of(unshielded.assignments, [](const Assignment& one) {
    return one.member->profile->shape->has_exclusive_topology();
  });
  const ReservationMask reservation_mask(
      context_.ledger, reservations, window_.start, [&](NodeId node) {
        return is_exclusive ||
               std::ranges::any_of(fits, [&](const NodeFit& fit) { return fit.copies(node) > 0; });
      });
  result_.steps += reservation_mask.steps();
  placement = place(spec_of(plan), nullptr);
  keep_to_own_nodes(plan);
  return placement.found() ? nullptr : touched;
}

std::optional<AdmissionPlan> AdmissionPlanner::try_evicting(AdmissionPlan plan) {
  const Workload& spec = spec_of(plan);
  const auto node_of = [&](const Member& member) {
    return context_.workloads.node_of(workload_, member);
  };
  if (context_.placer.read(spec, node_of).invalid) return std::nullopt;
  const bool moves = question_ == Question::Moves;
  // Moved work is held to the same room, and its limit is not this one's.
  const BackfillPolicy backfill_policy(context_, spec, plan.charges, window_);
  const ProtectedReservations reservations =
      moves ? overlapping(window_, kNever)
            : backfill_policy.protected_reservations(Stance::PassOutranked);
  const ProtectedReservations owed = backfill_policy.with_protected_quota(reservations);
  const ReservationMask reservation_mask(context_.ledger, reservations, window_.start);
  const auto accepts = [&](std::span<const Victim> victims, const Placement& placement) {
    if (!is_within_cap(context_, victims)) return false;
    if (!moves) return !deprives_of_quota(owed, victims, plan.charges);
    auto places = plan_moves(context_, victims, placement, window_.start, result_.steps);
    if (places) plan.moves = std::move(*places);
    return places.has_value();
  };
  std::optional<Preemption> found;
  {
    const Time waits_since = workload_.is_waiting ? workload_.waiting_since : window_.start;
    const WorkloadId repaired = may_evict_own_increments() ? workload_.id : WorkloadId::None;
    VictimSearch search(context_, workload_,
                        {{spec, queue_}, plan.charges, window_.start, waits_since, moves, repaired},
                        {reservation_mask, accepts});
    found = search.run();
    // Each such moment has all waiting work tried again, so they are kept few.
    if (const Time time = search.worthwhile_at(); time != kNever)
      result_.may_evict_at =
          std::min<Time>(result_.may_evict_at, std::chrono::ceil<FiveMinutes>(time));
    result_.lacks_only_capacity &= search.could_have_quota();
    result_.steps += search.steps() + reservation_mask.steps();
  }  // It reads the plan's charges until it ends.
  result_.blocked_by_reservation |= !found && !reservations.empty();
  if (!found) return std::nullopt;
  plan.preemption = std::move(*found);
  // With nothing to wait for, a promise would be ripe at once, and be made again without end.
  plan.immediate = plan.preemption.victims.empty() && plan.preemption.awaited.empty() &&
                   context_.quota_tracker.quotas().fits(plan.charges, UsageView::Current);
  plan.overrides_reservation = true;
  return plan;
}

// During a search the charges count already, and the victims' do not. Those of a victim that was
// to end in time for a reservation must not be counted as given back twice. What it takes over from
// any other victim of its own queue was no reservation's to count on.
bool AdmissionPlanner::deprives_of_quota(const ProtectedReservations& reservations,
                                         std::span<const Victim> victims, Charges charges) const {
  if (reservations.empty()) return false;
  Time last = window_.start;
  for (const Reservation* reservation : reservations) last = std::max(last, reservation->start);
  Charges counted_on;
  for (const Victim& victim : victims) {
    const Time end = victim.candidate->workload->expected_end;
    if (end != kEndsOnDemand && end <= last) {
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
  const auto suppose = [&](int sign) {
    quotas.charge(charges, UsageView::AfterPreemption, -sign);
    quotas.charge(counted_on, UsageView::AfterPreemption, sign);
  };
  suppose(1);
  const bool deprives =
      deprived_of_quota(context_.quota_tracker, reservations, window_.start, charges) != nullptr;
  suppose(-1);
  return deprives;
}

}  // namespace muster::engine
