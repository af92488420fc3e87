#include "engine/works.h"

#include "engine/brake.h"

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

Amount Works::accelerators_of(const Work& work) const {
  Amount sum = 0;
  work.spec.root.for_each_member([&](const Member& member) {
    if (work.spec.is_remote() || slot_of(member.pod)) sum += toll_of(*member.profile->shape);
  });
  for (auto entry = spares.lower_bound({work.id, WorkloadId::None});
       entry != spares.end() && entry->first == work.id; ++entry) {
    if (const Work& spare = *find(entry->second); !spare.eviction) sum += accelerators_of(spare);
  }
  return sum;
}

}  // namespace muster::engine
