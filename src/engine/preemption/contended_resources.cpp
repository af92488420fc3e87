#include "engine/preemption/contended_resources.h"

#include <algorithm>

namespace muster::engine {

ContendedResources::ContendedResources(const SchedulingContext& context, const Workload& workload,
                                       const Charges& charges)
    : context_(context), quotas_(context.quota_tracker.quotas()), charges_(charges) {
  for (const Charge& charge : charges) {
    if (quotas_.available(charge.cell, UsageView::AfterPreemption) < charge.amount)
      shortage_.push_back(charge);
  }
  workload.root.for_each_pod_set([&](const Group& pod_set) {
    const PodShape& shape = *pod_set.members[0].profile->shape;
    shapes_.emplace_back(&shape, NodeFit(context.ledger, shape));
  });
}

// A candidate that is in the way only by a port or the node's pod limit is judged by its main
// resource.
const ContendedResources::CellPairs& ContendedResources::contended_with(
    const PreemptionCandidate& candidate) {
  const auto [entry, added] = by_candidate_.try_emplace(candidate.id);
  CellPairs& cell_pairs = entry->second;
  if (!added) return cell_pairs;
  for (const Charge& held : *candidate.charges) {
    const Pool& pool = pool_of(held.cell);
    if (pool.is_short || lacks_room(pool, candidate)) cell_pairs.push_back({held.cell, pool.ours});
  }
  if (const Charge* main = cell_pairs.empty() ? quotas_.main_charge(*candidate.charges) : nullptr)
    cell_pairs.push_back({main->cell, pool_of(main->cell).ours});
  return cell_pairs;
}

const ContendedResources::Pool& ContendedResources::pool_of(CellId cell) {
  const uint32_t id = quotas_.cell(cell).pool;
  if (const auto known = std::ranges::find(pools_, id, &Pool::id); known != pools_.end())
    return *known;
  const std::string& resource = quotas_.resource_of(cell);
  Pool& pool = pools_.emplace_back(Pool{id, &resource});
  for (const Charge& charge : charges_) {
    const bool is_same = quotas_.cell(charge.cell).pool == id;
    if (is_same || (pool.ours == kNone && quotas_.resource_of(charge.cell) == resource))
      pool.ours = charge.cell;
    pool.is_short |= is_same && std::ranges::count(shortage_, charge) > 0;
  }
  for (const auto& [shape, fit] : shapes_) {
    const ResourceDemands demands =
        context_.ledger.free_resources().demands({{resource, shape->requests[resource]}});
    pool.demands.push_back(demands.empty() ? ResourceDemand{} : demands[0]);
  }
  return pool;
}

// Whether the pool's resource limits how many of the preemptor's pods fit on one of the candidate's
// nodes.
bool ContendedResources::lacks_room(const Pool& pool, const PreemptionCandidate& candidate) const {
  const Ledger& ledger = context_.ledger;
  bool lacks = false;
  context_.workloads.for_each_slot(*candidate.workload, [&](SlotId slot) {
    const NodeId node = ledger.slot(slot).node;
    for (size_t shape = 0; !lacks && node != kNone && shape < shapes_.size(); ++shape) {
      const ResourceDemand& demand = pool.demands[shape];
      const auto& [pod, fit] = shapes_[shape];
      const bool is_of_devices =
          pod->charges[*pool.resource] > 0 ||
          std::ranges::count(pod->card_charges, *pool.resource, &CardCharge::resource) > 0 ||
          (is_accelerator(*pool.resource) && pod->thousandths() > 0);
      lacks = demand.amount > 0
                  ? ledger.free_resources().free(demand, node) / demand.amount <= fit.copies(node)
                  : is_of_devices && fit.lacks_devices(node);
    }
  });
  return lacks;
}

}  // namespace muster::engine
