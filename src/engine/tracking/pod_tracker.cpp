#include "engine/tracking/pod_tracker.h"

#include <utility>

#include "engine/fit/inter_pod_fit.h"

namespace muster::engine {
namespace {

Slot::State slot_state_of(const AssignedPod& pod) {
  if (pod.state == AssignedPod::State::Nominated) return Slot::State::Nominated;
  return pod.state == AssignedPod::State::Bound ? Slot::State::Bound : Slot::State::Terminating;
}

// Whether the slot takes what the pod does. A pod that does not say which devices it has keeps
// those that it was given.
bool stands_for(const Slot& slot, const AssignedPod& pod) {
  return slot.state != Slot::State::Nominated && slot.state != Slot::State::Planned &&
         slot.profile == pod.profile &&
         (slot.allocations == pod.allocations ||
          (!pod.allocations && !slot.shape().devices.empty()));
}

}  // namespace

void PodTracker::set_assigned(PodId pod, const AssignedPod& assigned) {
  using State = Slot::State;
  WorkloadStore::PodInfo& info = workloads_.find_or_add_pod(pod);
  info.grace_period = assigned.grace_period;
  info.since = assigned.since;
  info.backfilled = assigned.backfilled;
  info.is_service = assigned.is_service;

  const State state = slot_state_of(assigned);
  const WorkloadInfo* workload = workloads_.find(info.workload);
  const bool leaving =
      !info.stuck && (state == State::Terminating || (workload && workload->is_evicting()));
  bool expected = assigned.is_expected;
  if (info.slot != kNone) {
    const Slot& slot = ledger_.slot(info.slot);
    const bool is_same_node = ledger_.node(slot.node).name == assigned.node;
    if (is_same_node && stands_for(slot, assigned)) {
      change_state(info.slot, state);
      if (!workload && state == State::Bound) ledger_.set_end(info.slot, assigned.ends);
      if (leaving && !slot.leaving) ledger_.set_leaving(info.slot, true);
      return;
    }
    // Handing a pod over to another scheduler changes its selector, and nothing else.
    expected = is_same_node && slot.state != State::Nominated && !slot.withdrawable();
    free_slot(info.slot);
  }

  const NodeId node = ledger_.intern_node(assigned.node);
  info.slot = ledger_.add({node, state, assigned.profile, pod, WorkloadId::None, leaving,
                           assigned.permanent, workload ? workload->expected_end : assigned.ends,
                           assigned.allocations});
  if (state == State::Terminating) terminating_.insert(pod);
  if (state == State::Nominated) nominations_[info.slot] = assigned.priority;
  if (!assigned.is_expected) conflicts_.suspect(node);
  if (InterPodFit::concerns(ledger_, *assigned.profile)) conflicts_.suspect_inter_pod_terms();
  if (expected) return workloads_.mark_dirty(info.workload);
  // Somebody else placed a member, so the plan for the other members may no longer go with it.
  reservations_.mark_dirty();
  workloads_.mark_for_replan(info.workload);
}

void PodTracker::change_state(SlotId slot, Slot::State state) {
  const Slot& before = ledger_.slot(slot);
  if (before.state == state) return;
  if (state == Slot::State::Terminating) {
    terminating_.insert(before.pod);
    if (before.leaving) record_disruption(*before.profile, budgets_);
  }
  ledger_.set_state(slot, state);
}

void PodTracker::remove_assigned(PodId pod) {
  WorkloadStore::PodInfo* info = workloads_.find_pod(pod);
  if (!info) return;
  if (info->slot != kNone) free_slot(info->slot);
  reservations_.on_pod_gone(pod);
  workloads_.mark_dirty(info->workload);
  if (info->workload == WorkloadId::None) workloads_.erase_pod(pod);
}

void PodTracker::remove_duplicate(PodId pod) {
  terminating_.erase(pod);
  ledger_.remove(workloads_.pod(pod).slot);
  workloads_.erase_pod(pod);
}

void PodTracker::on_node_changed(NodeId node) {
  for (const SlotId id : ledger_.slots_on(node)) {
    const Slot& slot = ledger_.slot(id);
    // New labels may have moved the node out of the gang's domain, which no test of the node alone
    // would notice.
    if (slot.withdrawable()) {
      workloads_.mark_for_replan(workloads_.owner_of(slot));
    } else {
      workloads_.mark_dirty(workloads_.owner_of(slot));
    }
  }
}

const Slot* PodTracker::begin_bind(PodId pod) {
  const Slot* slot = workloads_.slot_of(pod);
  if (!slot || slot->state != Slot::State::Planned) return nullptr;
  ledger_.set_state(workloads_.pod(pod).slot, Slot::State::Binding);
  return slot;
}

WorkloadInfo* PodTracker::cancel_bind(PodId pod) {
  const Slot* slot = workloads_.slot_of(pod);
  if (!slot || slot->state != Slot::State::Binding) return nullptr;
  const WorkloadId owner = workloads_.owner_of(*slot);
  workloads_.mark_for_replan(owner);
  remove_assigned(pod);
  return workloads_.find(owner);
}

void PodTracker::record_terminations(Time now) {
  for (const PodId pod : std::exchange(terminating_, {})) {
    const WorkloadStore::PodInfo& info = workloads_.pod(pod);
    ledger_.set_end(info.slot, now + info.grace_period);
    reservations_.mark_dirty();
  }
}

void PodTracker::mark_stuck(PodId pod) {
  WorkloadStore::PodInfo* info = workloads_.find_pod(pod);
  if (!info || info->slot == kNone) return;
  info->stuck = true;
  ledger_.set_leaving(info->slot, false);
}

void PodTracker::free_slot(SlotId& slot) {
  ++freed_slots_;
  requeuer_.on_capacity_freed(ledger_.slot(slot).node);
  nominations_.erase(slot);
  terminating_.erase(ledger_.slot(slot).pod);
  ledger_.remove(std::exchange(slot, kNone));
}

}  // namespace muster::engine
