#include "engine/workload_store.h"

#include <algorithm>

namespace muster::engine {

WorkloadInfo* WorkloadStore::find(WorkloadId id) {
  const auto entry = all.find(id);
  return entry == all.end() ? nullptr : &entry->second;
}

const WorkloadInfo* WorkloadStore::find(WorkloadId id) const {
  const auto entry = all.find(id);
  return entry == all.end() ? nullptr : &entry->second;
}

const Slot* WorkloadStore::slot_of(PodId pod) const {
  const auto record = pods.find(pod);
  const bool has_slot = record != pods.end() && record->second.slot != kNone;
  return has_slot ? &ledger_.slot(record->second.slot) : nullptr;
}

bool WorkloadStore::is_service(PodId pod) const {
  const PodInfo& record = pods.at(pod);
  const WorkloadInfo* workload = find(record.workload);
  return record.is_service || (workload && workload->spec.timing.is_service);
}

WorkloadId WorkloadStore::owner_of(const Slot& slot) const {
  return slot.pod == PodId::None ? slot.held_for : pods.at(slot.pod).workload;
}

NodeId WorkloadStore::node_of(const WorkloadInfo& workload, const Member& member) const {
  if (const Slot* slot = slot_of(member.pod)) return slot->node;
  const auto hold = workload.holds.find(member.rank);
  return hold == workload.holds.end() ? kNone : ledger_.slot(hold->second).node;
}

bool WorkloadStore::has_running_increments(WorkloadId gang) const {
  return std::ranges::any_of(increments_of(gang), [&](WorkloadId id) {
    bool runs = false;
    find(id)->spec.root.for_each_member([&](const Member& member) {
      const Slot* slot = slot_of(member.pod);
      runs |= slot && !slot->withdrawable();
    });
    return runs;
  });
}

Amount WorkloadStore::eviction_cost(const WorkloadInfo& workload) const {
  AcceleratorCount count;
  count_accelerators(workload, count);
  return count.thousandths();
}

void WorkloadStore::count_accelerators(const WorkloadInfo& workload,
                                       AcceleratorCount& count) const {
  const auto add_pods_of = [&](const WorkloadInfo& part) {
    part.spec.root.for_each_member([&](const Member& member) {
      if (part.spec.is_remote() || slot_of(member.pod)) count.add(*member.profile->shape);
    });
  };
  add_pods_of(workload);
  for (const WorkloadId id : increments_of(workload.id)) {
    if (const WorkloadInfo& increment = *find(id); !increment.eviction) add_pods_of(increment);
  }
}

}  // namespace muster::engine
