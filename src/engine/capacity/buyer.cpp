#include "engine/capacity/buyer.h"

#include <algorithm>
#include <ranges>

namespace muster::engine {
namespace {

int most_from(const Lot& lot, const Ceiling& ceiling) {
  int64_t most = lot.size - lot.taken;
  if (lot.is_for_sale) {
    const Amount gpus = lot.group->machine.accelerators();
    most = std::min({most, ceiling.nodes, gpus > 0 ? ceiling.gpus / gpus : most});
  }
  return static_cast<int>(std::max<int64_t>(0, most));
}

bool is_over(const Ceiling& ceiling, std::span<const Offer> offers) {
  Ceiling sum;
  for (const Offer& offer : offers) {
    const int nodes = offer.lot->is_for_sale ? offer.lot->on_trial() : 0;
    sum.nodes += nodes;
    sum.gpus += nodes * offer.lot->group->machine.accelerators();
  }
  return sum.nodes > std::max<int64_t>(0, ceiling.nodes) ||
         sum.gpus > std::max<Amount>(0, ceiling.gpus);
}

}  // namespace

Buyer::Buyer(const Scene& scene, Depot& depot, const Work& work, const Outlook& outlook)
    : scene_(scene), depot_(depot), work_(work), outlook_(outlook) {
  work.spec.root.for_each_member([&](const Member& member) {
    unplaced_ += static_cast<int>(scene.works.node_of(work, member) == kNone);
  });
}

std::optional<Plan> Buyer::try_as_is() {
  Verdict verdict = Judge(scene_, work_, outlook_).foresee(Judge::Quota::Free);
  steps_ += verdict.steps;
  has_quota_ = verdict.had_quota || work_.admission;
  return std::move(verdict.plan);
}

// Lots are opened, the best first, until it fits. Then they are cut back, the worst first.
std::optional<Plan> Buyer::try_offers(std::span<const Offer> offers, const Ceiling& ceiling,
                                      const std::optional<Plan>& base) {
  std::optional<Plan> plan;
  size_t tried = 0;
  for (; tried < offers.size() && !is_whole(plan); ++tried) {
    const Offer& offer = offers[tried];
    const int most = std::min(unplaced_, most_from(*offer.lot, ceiling));
    // Terms and slices may keep pods from sharing a node.
    for (const int nodes : {std::min(offer.nodes_for_one, most), most}) {
      if (nodes == offer.lot->on_trial() || is_whole(plan)) continue;
      depot_.try_with(*offer.lot, nodes,
                      std::max(0, offer.nodes_for_all - offer.lot->taken - nodes));
      plan = try_as_is();
    }
  }
  offers = offers.first(tried);
  if (seats_in(plan) > seats_in(base)) {
    for (const Offer& offer : offers | std::views::reverse) trim(*offer.lot, plan);
    if (!is_over(ceiling, offers)) return plan;
  }
  for (const Offer& offer : offers) depot_.try_with(*offer.lot, 0);
  return std::nullopt;
}

// By bisection, but mostly no node can be spared, or all can.
void Buyer::trim(Lot& lot, std::optional<Plan>& plan) {
  const int seats = seats_in(plan);
  const auto is_lots = [&](const Assignment& one) {
    return scene_.ledger.is_supposed(one.node) && &depot_.lot_of(one.node) == &lot;
  };
  if (std::ranges::none_of(plan->preemption.placement.assignments, is_lots))
    return depot_.try_with(lot, 0);
  int too_few = -1;
  int enough = lot.on_trial();
  for (int nodes = enough - 1; nodes > too_few; nodes = (too_few + enough) / 2) {
    depot_.try_with(lot, nodes);
    std::optional<Plan> leaner = try_as_is();
    const bool fits = seats_in(leaner) >= seats;
    if (fits) plan = std::move(leaner);
    (fits ? enough : too_few) = nodes;
    if (enough == 0) break;
  }
  depot_.try_with(lot, enough);
}

}  // namespace muster::engine
