#include "engine/timeline/mover.h"

#include <algorithm>

#include "engine/placement/followers.h"

namespace muster::engine {

std::optional<std::vector<Reservation>> rehouse(const Scene& scene, std::span<const Victim> victims,
                                                const Placement& placement, Time now,
                                                int64_t& steps) {
  Transaction seated(scene.ledger);
  const auto seat = [&](const Placement& some) {
    for (const auto& [member, node, grants] : some.assignments)
      seated.add({.node = node, .profile = member->profile, .grants = grants});
  };
  seat(placement);
  std::vector<const Runner*> largest_first;
  for (const Victim& victim : victims) largest_first.push_back(victim.runner);
  std::ranges::stable_sort(largest_first, std::greater(), &Runner::thousandths);

  std::vector<Reservation> moves;
  for (const Runner* runner : largest_first) {
    const Work& work = *runner->work;
    Workload whole =
        work.admission ? scene.flavoring.apply(work.spec, *work.admission, scene.treasury.quotas())
                       : work.spec;
    whole.root.minimum.reset();
    unpin_followers(whole.root);
    const Placement found = scene.placer.place(whole, [](const Member&) { return kNone; });
    steps += found.steps;
    if (found.assignments.empty()) return std::nullopt;
    seat(found);
    moves.push_back({.id = work.id,
                     .kind = Reservation::Kind::Move,
                     .start = now,
                     .berths = berths_of(found),
                     .charges = *runner->charges});
  }
  return moves;
}

}  // namespace muster::engine
