// The judge's questions about nodes and victims, asked around the reservations.
#include <algorithm>

#include "engine/admission/judge.h"
#include "engine/timeline/mover.h"

namespace muster::engine {
namespace {

using Stance = Courtesy::Stance;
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

bool is_within_cap(const Scene& scene, std::span<const Victim> victims) {
  if (!scene.brake.cap() || victims.empty()) return true;
  AcceleratorCount toll;
  for (const Victim& victim : victims) scene.works.count_accelerators(*victim.runner->work, toll);
  return scene.brake.lets_evict(toll.thousandths());
}

}  // namespace

// Most placements touch no reservation, so the first try is made without a thought for them.
bool Judge::place_in_time(Plan& plan, Refusal* why) {
  const Workload& spec = spec_of(plan);
  Placement& placement = plan.preemption.placement = place(spec, why);
  keep_to_own_nodes(plan);
  if (!placement.found() || outlook_.ahead.empty()) return placement.found();

  const Placement unshielded = std::exchange(placement, {});
  const Courtesy courtesy(scene_, spec, plan.charges, outlook_);
  const Reservation* obstacle = nullptr;
  Heeded heeded;
  for (const Stance stance : {Stance::Polite, Stance::Outranking, Stance::Guest}) {
    if (stance != Stance::Polite && question_ != Question::Start) break;
    if (const Heeded before = std::exchange(heeded, courtesy.heeded(stance));
        obstacle && before == heeded)
      continue;
    obstacle = place_around(heeded, plan, unshielded);
    if (obstacle) continue;
    plan.intrudes = stance != Stance::Polite;
    plan.backfills =
        stance == Stance::Guest || (question_ == Question::Start && courtesy.backfills(placement));
    return true;
  }
  verdict_.held_back = true;
  if (why) why->would_delay = scene_.works.find(obstacle->id)->spec.name;
  return false;
}

// Returns a reservation that is in the way, if it does not succeed.
const Reservation* Judge::place_around(const Heeded& heeded, Plan& plan,
                                       const Placement& unshielded) {
  if (quota_ == Quota::Free) {
    const Heeded owed = Courtesy(scene_, spec_of(plan), plan.charges, outlook_).owed_quota(heeded);
    const Reservation* deprived =
        deprived_of_quota(scene_.treasury, owed, outlook_.start, plan.charges);
    if (deprived) return deprived;
  }
  Placement& placement = plan.preemption.placement = unshielded;
  const Reservation* touched = first_touched(heeded, unshielded);
  if (!touched) return nullptr;
  const std::vector<NodeFit> fits = fits_of(scene_.ledger, spec_of(plan));
  const bool is_exclusive = std::ranges::any_of(unshielded.assignments, [](const Assignment& one) {
    return one.member->profile->shape->has_exclusive_topology();
  });
  const Shield shield(scene_.ledger, heeded, outlook_.start, [&](NodeId node) {
    return is_exclusive ||
           std::ranges::any_of(fits, [&](const NodeFit& fit) { return fit.copies(node) > 0; });
  });
  verdict_.steps += shield.steps();
  placement = place(spec_of(plan), nullptr);
  keep_to_own_nodes(plan);
  return placement.found() ? nullptr : touched;
}

std::optional<Plan> Judge::try_evicting(Plan plan) {
  const Workload& spec = spec_of(plan);
  const auto node_of = [&](const Member& member) { return scene_.works.node_of(work_, member); };
  if (scene_.placer.read(spec, node_of).invalid) return std::nullopt;
  const bool moves = question_ == Question::Moves;
  // Moved work is held to the same room, and its limit is not this one's.
  const Courtesy courtesy(scene_, spec, plan.charges, outlook_);
  const Heeded heeded = moves ? overlapping(outlook_, kNever) : courtesy.heeded(Stance::Outranking);
  const Heeded owed = courtesy.owed_quota(heeded);
  const Shield shield(scene_.ledger, heeded, outlook_.start);
  const auto accepts = [&](std::span<const Victim> victims, const Placement& placement) {
    if (!is_within_cap(scene_, victims)) return false;
    if (!moves) return !deprives_of_quota(owed, victims, plan.charges);
    auto places = rehouse(scene_, victims, placement, outlook_.start, verdict_.steps);
    if (places) plan.moves = std::move(*places);
    return places.has_value();
  };
  std::optional<Preemption> found;
  {
    const Time waits_since = work_.waiting ? work_.waits_since : outlook_.start;
    const WorkloadId repaired = may_evict_own_increments() ? work_.id : WorkloadId::None;
    VictimSearch search(
        scene_, work_, {{spec, queue_}, plan.charges, outlook_.start, waits_since, moves, repaired},
        {shield, accepts});
    found = search.run();
    // Each such moment has all waiting work tried again, so they are kept few.
    if (const Time time = search.worthwhile_at(); time != kNever)
      verdict_.may_evict_at =
          std::min<Time>(verdict_.may_evict_at, std::chrono::ceil<FiveMinutes>(time));
    verdict_.lacks_only_room &= search.could_have_quota();
    verdict_.steps += search.steps() + shield.steps();
  }  // It reads the plan's charges until it ends.
  verdict_.held_back |= !found && !heeded.empty();
  if (!found) return std::nullopt;
  plan.preemption = std::move(*found);
  // With nothing to wait for, a promise would be ripe at once, and be made again without end.
  plan.immediate = plan.preemption.victims.empty() && plan.preemption.awaited.empty() &&
                   scene_.treasury.quotas().fits(plan.charges, Tense::Present);
  plan.intrudes = true;
  return plan;
}

// During a search the charges count already, and the victims' do not. Those of a victim that was
// to end in time for a reservation must not be counted as given back twice. What it takes over from
// any other victim of its own queue was no reservation's to count on.
bool Judge::deprives_of_quota(const Heeded& heeded, std::span<const Victim> victims,
                              Charges charges) const {
  if (heeded.empty()) return false;
  Time last = outlook_.start;
  for (const Reservation* reservation : heeded) last = std::max(last, reservation->start);
  Charges counted_on;
  for (const Victim& victim : victims) {
    const Time end = victim.runner->work->ends;
    if (end != kAtWill && end <= last) {
      add_to(counted_on, *victim.runner->charges);
      continue;
    }
    for (const Charge& held : *victim.runner->charges) {
      auto* own = std::ranges::find(charges, held.cell, &Charge::cell);
      if (own != charges.end() && (own->amount -= held.amount) <= 0) charges.erase(own);
    }
  }
  if (charges.empty()) return false;
  QuotaForest& quotas = scene_.treasury.quotas();
  const auto suppose = [&](int sign) {
    quotas.charge(charges, Tense::Future, -sign);
    quotas.charge(counted_on, Tense::Future, sign);
  };
  suppose(1);
  const bool deprives =
      deprived_of_quota(scene_.treasury, heeded, outlook_.start, charges) != nullptr;
  suppose(-1);
  return deprives;
}

}  // namespace muster::engine
