#include "scheduler/cache/network_tiers.h"

#include <optional>
#include <utility>

#include "scheduler/cache/blockers.h"

namespace muster::cache {

bool NetworkTiers::recompute() {
  using Change = dialects::TopologySource::Change;
  const Change change = source_->recompute();
  if (change == Change::None) return false;
  const engine::Ledger& ledger = engine_.ledger();
  for (engine::NodeId id = 0; id < ledger.node_limit(); ++id) {
    if (!ledger.exists(id)) continue;
    Node node = ledger.node(id);
    source_->unlabel(node);
    source_->label(node);
    engine_.set_node(std::move(node));
  }
  if (Topology topology = source_->topology(); topology.levels.empty()) {
    engine_.remove_topology(topology.name);
  } else {
    engine_.set_topology(std::move(topology));
  }
  return change == Change::Tiers;
}

void NetworkTiers::resolve(Workload& workload) const {
  if (std::optional<Blocker> blocker = source_->resolve(workload))
    block(workload, std::move(*blocker));
}

}  // namespace muster::cache
