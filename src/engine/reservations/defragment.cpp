#include "engine/reservations/defragment.h"

#include <algorithm>

#include "engine/ledger/transaction.h"
#include "engine/placement/followers.h"

namespace muster::engine {

std::optional<std::vector<Reservation>> plan_moves(const SchedulingContext& context,
                                                   std::span<const Victim> victims,
                                                   const Placement& placement, Time now,
                                                   int64_t& steps) {
  Transaction placed(context.ledger);
  const auto occupy = [&](const Placement& some) {
    for (const auto& [member, node, allocations] : some.assignments)
      placed.add({.node = node, .profile = member->profile, .allocations = allocations});
  };
  occupy(placement);
  std::vector<const PreemptionCandidate*> largest_first;
  for (const Victim& victim : victims) largest_first.push_back(victim.candidate);
  std::ranges::stable_sort(largest_first, std::greater(), &PreemptionCandidate::thousandths);

  std::vector<Reservation> moves;
  for (const PreemptionCandidate* candidate : largest_first) {
    const WorkloadInfo& workload = *candidate->workload;
    Workload whole = workload.admission
                         ? context.flavor_injector.apply(workload.spec, *workload.admission,
                                                         context.quota_tracker.quotas())
                         : workload.spec;
    whole.root.minimum.reset();
    unpin_followers(whole.root);
    const Placement found = context.placer.place(whole, [](const Member&) { return kNone; });
    steps += found.steps;
    if (found.assignments.empty()) return std::nullopt;
    occupy(found);
    moves.push_back({.id = workload.id,
                     .kind = Reservation::Kind::Move,
                     .start = now,
                     .slots = reserved_slots_of(found),
                     .charges = *candidate->charges});
  }
  return moves;
}

}  // namespace muster::engine
