#include "engine/preemption/contest.h"

#include <algorithm>

namespace muster::engine {

Contest::Contest(const Scene& scene, const Workload& workload, const Charges& charges)
    : scene_(scene), quotas_(scene.treasury.quotas()), charges_(charges) {
  for (const Charge& charge : charges) {
    if (quotas_.available(charge.cell, Tense::Future) < charge.amount) shortage_.push_back(charge);
  }
  workload.root.for_each_pod_set([&](const Group& pod_set) {
    const PodShape& shape = *pod_set.members[0].profile->shape;
    shapes_.emplace_back(&shape, NodeFit(scene.ledger, shape));
  });
}

// A runner that is in the way by a port or a pod slot is judged by its main resource.
const Contest::Stakes& Contest::stakes(const Runner& runner) {
  const auto [entry, added] = stakes_.try_emplace(&runner);
  Stakes& stakes = entry->second;
  if (!added) return stakes;
  for (const Charge& held : *runner.charges) {
    const Pool& pool = pool_of(held.cell);
    if (pool.is_short || lacks_room(pool, runner)) stakes.push_back({held.cell, pool.ours});
  }
  if (const Charge* main = stakes.empty() ? quotas_.main_charge(*runner.charges) : nullptr)
    stakes.push_back({main->cell, pool_of(main->cell).ours});
  return stakes;
}

const Contest::Pool& Contest::pool_of(CellId cell) {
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
    const Demands demands =
        scene_.ledger.columns().demands({{resource, shape->requests[resource]}});
    pool.demands.push_back(demands.empty() ? Demand{} : demands[0]);
  }
  return pool;
}

// Whether one more pod, beyond those that fit there, would be short of it on one of its nodes.
bool Contest::lacks_room(const Pool& pool, const Runner& runner) const {
  const Ledger& ledger = scene_.ledger;
  bool lacks = false;
  scene_.works.for_each_slot(*runner.work, [&](SlotId slot) {
    const NodeId node = ledger.slot(slot).node;
    for (size_t shape = 0; !lacks && node != kNone && shape < shapes_.size(); ++shape) {
      const Demand& demand = pool.demands[shape];
      const auto& [pod, fit] = shapes_[shape];
      const bool is_of_devices =
          pod->charges[*pool.resource] > 0 ||
          std::ranges::count(pod->card_charges, *pool.resource, &CardCharge::resource) > 0 ||
          (is_accelerator(*pool.resource) && pod->thousandths() > 0);
      lacks = demand.amount > 0
                  ? ledger.columns().free(demand, node) / demand.amount <= fit.copies(node)
                  : is_of_devices && fit.lacks_devices(node);
    }
  });
  return lacks;
}

}  // namespace muster::engine
