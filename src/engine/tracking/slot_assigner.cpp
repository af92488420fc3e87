#include "engine/tracking/slot_assigner.h"

#include <utility>

#include <absl/container/flat_hash_map.h>

#include "engine/fit/inter_pod_fit.h"
#include "engine/fit/node_fit.h"
#include "engine/tracking/member_counts.h"

namespace muster::engine {
namespace {

bool may_bind_pods(const WorkloadInfo& workload, const MemberCounts& counts) {
  if (workload.awaits_victims()) return false;
  const CopyOnWrite<QueueBinding>& binding = workload.spec.queue_binding;
  if (!binding) return true;
  return workload.is_admission_recorded && binding->may_start &&
         (counts.unplaced == 0 || counts.started > 0) &&
         (binding->bind_mode == QueueBinding::BindMode::Bound || counts.without_pod == 0);
}

}  // namespace

void SlotAssigner::assign(WorkloadInfo& workload, const Placement& placement,
                          Decisions& decisions) {
  const bool only_holds = workload.spec.queue_binding || workload.preemption;
  for (const auto& [member, node, allocations] : placement.assignments) {
    Slot slot{.node = node, .profile = member->profile, .allocations = allocations};
    if (only_holds || member->pod == PodId::None) {
      slot.state = Slot::State::Held;
      slot.held_for = workload.id;
      workload.holds[member->rank] = context_.ledger.add(std::move(slot));
    } else {
      slot.pod = member->pod;
      workloads_.pod(member->pod).slot = context_.ledger.add(std::move(slot));
      decisions.binds.push_back({workload.id, member->pod, member->rank});
    }
  }
}

void SlotAssigner::claim_holds(WorkloadInfo& workload, Decisions& decisions) {
  if (workload.holds.empty()) return;
  const MemberCounts counts = count_members(context_, workload);
  const bool has_begun = workload.spec.is_under_way || counts.started > 0 ||
                         (counts.planned > 0 && counts.missing == 0);
  if (!workload.admission && !workload.awaits_victims() && !has_begun) return withdraw(workload);
  const bool may_claim = may_bind_pods(workload, counts);
  bool plan_stands = true;
  workload.spec.root.for_each_pod_set([&](const Group& pod_set) {
    for (const Member& member : pod_set.members) {
      if (member.pod != PodId::None && workload.holds.contains(member.rank) &&
          (may_claim || workloads_.slot_of(member.pod)))
        plan_stands &= claim_hold(workload, pod_set, member, decisions);
    }
  });
  if (!plan_stands) withdraw(workload);
}

// A pod takes the slot that was held for its rank, if the pod is what was planned for.
bool SlotAssigner::claim_hold(WorkloadInfo& workload, const Group& pod_set, const Member& member,
                              Decisions& decisions) {
  Ledger& ledger = context_.ledger;
  const auto hold = workload.holds.find(member.rank);
  const Slot held = ledger.slot(hold->second);
  const ShapeRef& shape = member.profile->shape;
  // The pod may lack its flavor's tolerations until it is bound.
  const ShapeRef flavored =
      workload.admission ? context_.flavor_injector.apply(shape, pod_set.name, *workload.admission,
                                                          context_.quota_tracker.quotas())
                         : shape;
  // The other holds of its exclusive group would keep the pod out of their domain.
  if (InterPodFit::differ_in_group(ledger, *held.profile, *member.profile)) return false;
  const bool has_same_terms = InterPodFit::may_replace(ledger, *held.profile, *member.profile);
  ledger.remove(hold->second);
  workload.holds.erase(hold);
  const bool has_slot = workloads_.slot_of(member.pod) != nullptr;
  if (has_slot || !has_same_terms || !NodeFit(ledger, *flavored).fits(held.node)) {
    requeuer_.on_capacity_freed(held.node);
    return has_slot || !has_same_terms;
  }
  workloads_.pod(member.pod).slot =
      ledger.add({.node = held.node,
                  .profile = member.profile,
                  .pod = member.pod,
                  .allocations = held.shape().devices == shape->devices ? held.allocations
                                                                        : DeviceAllocations()});
  decisions.binds.push_back({workload.id, member.pod, member.rank});
  return true;
}

void SlotAssigner::withdraw(WorkloadInfo& workload) {
  workload.leave_queue();
  workload.preemption.reset();
  for (auto& [rank, hold] : workload.holds) pods_.free_slot(hold);
  workload.holds.clear();
  workload.spec.root.for_each_member([&](const Member& member) {
    const Slot* slot = workloads_.slot_of(member.pod);
    if (slot && slot->withdrawable() && workloads_.owner_of(*slot) == workload.id)
      pods_.free_slot(workloads_.pod(member.pod).slot);
  });
  workloads_.mark_dirty(workload);
}

void SlotAssigner::withdraw_changed(WorkloadInfo& workload, const Workload& next) {
  absl::flat_hash_map<int, std::pair<const Group*, const Member*>> next_by_rank;
  next.root.for_each_pod_set([&](const Group& pod_set) {
    for (const Member& member : pod_set.members) next_by_rank[member.rank] = {&pod_set, &member};
  });
  workload.spec.root.for_each_pod_set([&](const Group& pod_set) {
    for (const Member& member : pod_set.members) {
      const auto found = next_by_rank.find(member.rank);
      const bool stands = found != next_by_rank.end() &&
                          found->second.first->topology_request == pod_set.topology_request;
      if (const auto hold = workload.holds.find(member.rank);
          !stands && hold != workload.holds.end()) {
        pods_.free_slot(hold->second);
        workload.holds.erase(hold);
      }
      const Slot* slot = workloads_.slot_of(member.pod);
      if (slot && slot->withdrawable() && !(stands && *found->second.second == member))
        pods_.free_slot(workloads_.pod(member.pod).slot);
    }
  });
}

}  // namespace muster::engine
