#include "engine/tracking/conflict_detector.h"

#include <span>
#include <utility>
#include <vector>

#include "engine/fit/inter_pod_fit.h"
#include "engine/fit/node_fit.h"
#include "engine/ledger/transaction.h"

namespace muster::engine {
namespace {

// Whether another pod has taken these very devices.
bool are_devices_taken(const Ledger& ledger, NodeId node,
                       const std::vector<DeviceAllocation>& allocations) {
  const CopyOnWrite<Devices>& devices = ledger.node(node).devices;
  return !devices || !are_free(*devices, ledger.device_use(node), allocations);
}

}  // namespace

void ConflictDetector::check(Decisions& decisions) {
  for (const NodeId node : suspect_nodes_) {
    const std::span slots = ledger_.slots_on(node);
    for (const SlotId id : std::vector(slots.begin(), slots.end())) check_slot(id, node, decisions);
  }
  suspect_nodes_.clear();
  if (!std::exchange(suspects_inter_pod_terms_, false)) return;
  for (const Slot& slot : ledger_.slots()) {
    if (slot.node != kNone && is_plan(slot) && InterPodFit::concerns(ledger_, *slot.profile))
      workloads_.mark_for_replan(workloads_.owner_of(slot));
  }
}

// A preemptor's holds do not count: they share their nodes with its victims, and are planned again
// when those have left.
bool ConflictDetector::is_plan(const Slot& slot) const {
  if (slot.state != Slot::State::Held) return slot.state == Slot::State::Planned;
  return !workloads_.find(workloads_.owner_of(slot))->awaits_victims();
}

void ConflictDetector::check_slot(SlotId id, NodeId node, Decisions& decisions) {
  const Slot& slot = ledger_.slot(id);
  const bool is_bind = slot.state == Slot::State::Binding;
  if (!is_bind && !is_plan(slot)) return;
  Transaction without(ledger_);
  without.release(id);
  if (is_bind) {
    // The pod's devices may be on claims by now, so only plain resources count.
    if (NodeFit(ledger_, PodShape{slot.shape().requests}).copies(node) == 0)
      decisions.conflicted_binds.push_back(slot.pod);
  } else if (!NodeFit(ledger_, slot.shape()).fits(node) ||
             (slot.allocations && are_devices_taken(ledger_, node, *slot.allocations))) {
    workloads_.mark_for_replan(workloads_.owner_of(slot));
  }
}

}  // namespace muster::engine
