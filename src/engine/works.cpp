#include "engine/works.h"

#include <algorithm>

namespace muster::engine {

Work* Works::find(WorkloadId id) {
  const auto entry = all.find(id);
  return entry == all.end() ? nullptr : &entry->second;
}

const Work* Works::find(WorkloadId id) const {
  const auto entry = all.find(id);
  return entry == all.end() ? nullptr : &entry->second;
}

const Slot* Works::slot_of(PodId pod) const {
  const auto record = pods.find(pod);
  const bool has_slot = record != pods.end() && record->second.slot != kNone;
  return has_slot ? &ledger_.slot(record->second.slot) : nullptr;
}

bool Works::is_service(PodId pod) const {
  const Pod& record = pods.at(pod);
  const Work* work = find(record.workload);
  return record.is_service || (work && work->spec.timing.is_service);
}

WorkloadId Works::owner_of(const Slot& slot) const {
  return slot.pod == PodId::None ? slot.held_for : pods.at(slot.pod).workload;
}

NodeId Works::node_of(const Work& work, const Member& member) const {
  if (const Slot* slot = slot_of(member.pod)) return slot->node;
  const auto hold = work.holds.find(member.rank);
  return hold == work.holds.end() ? kNone : ledger_.slot(hold->second).node;
}

bool Works::has_running_increments(WorkloadId gang) const {
  return std::ranges::any_of(increments_of(gang), [&](WorkloadId id) {
    bool runs = false;
    find(id)->spec.root.for_each_member([&](const Member& member) {
      const Slot* slot = slot_of(member.pod);
      runs |= slot && !slot->withdrawable();
    });
    return runs;
  });
}

Amount Works::thousandths_of(const Work& work) const {
  AcceleratorCount count;
  count_accelerators(work, count);
  return count.thousandths();
}

void Works::count_accelerators(const Work& work, AcceleratorCount& count) const {
  const auto add_pods_of = [&](const Work& part) {
    part.spec.root.for_each_member([&](const Member& member) {
      if (part.spec.is_remote() || slot_of(member.pod)) count.add(*member.profile->shape);
    });
  };
  add_pods_of(work);
  for (const WorkloadId id : increments_of(work.id)) {
    if (const Work& increment = *find(id); !increment.eviction) add_pods_of(increment);
  }
}

}  // namespace muster::engine
