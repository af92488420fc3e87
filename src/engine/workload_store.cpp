#include "engine/workload_store.h"

#include <algorithm>

namespace muster::engine {

std::pair<WorkloadInfo&, bool> WorkloadStore::find_or_add(WorkloadId id) {
  const auto [entry, added] = workloads_.try_emplace(id);
  entry->second.id = id;
  return {entry->second, added};
}

void WorkloadStore::set_spec(WorkloadInfo& workload, Workload spec) {
  if (workload.spec.is_increment()) increments_.erase({workload.spec.gang, workload.id});
  if (spec.is_increment()) increments_.emplace(spec.gang, workload.id);
  workload.spec = std::move(spec);
}

void WorkloadStore::erase(const WorkloadInfo& workload) {
  with_guessed_ends_.erase(workload.id);
  const WorkloadId id = workload.id;
  increments_.erase({workload.spec.gang, id});
  guests_.erase(id);
  workloads_.erase(id);
  // A standby replica never decides, so nothing else would bound its list.
  if (dirty_.size() > 2 * workloads_.size() + 1024)
    std::erase_if(dirty_, [&](WorkloadId other) { return !find(other); });
}

WorkloadInfo* WorkloadStore::find(WorkloadId id) {
  const auto entry = workloads_.find(id);
  return entry == workloads_.end() ? nullptr : &entry->second;
}

const WorkloadInfo* WorkloadStore::find(WorkloadId id) const {
  const auto entry = workloads_.find(id);
  return entry == workloads_.end() ? nullptr : &entry->second;
}

std::vector<WorkloadId> WorkloadStore::sorted_ids() const {
  const auto keys = workloads_ | std::views::keys;
  std::vector<WorkloadId> ids(keys.begin(), keys.end());
  std::ranges::sort(ids);
  return ids;
}

WorkloadStore::PodInfo* WorkloadStore::find_pod(PodId id) {
  const auto entry = pods_.find(id);
  return entry == pods_.end() ? nullptr : &entry->second;
}

const WorkloadStore::PodInfo* WorkloadStore::find_pod(PodId id) const {
  const auto entry = pods_.find(id);
  return entry == pods_.end() ? nullptr : &entry->second;
}

bool WorkloadStore::is_service(PodId id) const {
  const PodInfo& info = pod(id);
  const WorkloadInfo* workload = find(info.workload);
  return info.is_service || (workload && workload->spec.timing.is_service);
}

Duration WorkloadStore::longest_grace_period(std::span<const PodId> ids) const {
  Duration longest{};
  for (const PodId id : ids) longest = std::max(longest, pod(id).grace_period);
  return longest;
}

Time WorkloadStore::first_pod_start(const WorkloadInfo& workload) const {
  Time first = kNever;
  workload.spec.root.for_each_member([&](const Member& member) {
    if (const PodInfo* info = find_pod(member.pod)) first = std::min(first, info->since);
  });
  return first;
}

const Slot* WorkloadStore::slot_of(PodId pod) const {
  const PodInfo* info = find_pod(pod);
  return info && info->slot != kNone ? &ledger_.slot(info->slot) : nullptr;
}

WorkloadId WorkloadStore::owner_of(const Slot& slot) const {
  return slot.pod == PodId::None ? slot.held_for : pod(slot.pod).workload;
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

void WorkloadStore::set_end_guessed(WorkloadId id, bool is_guessed) {
  if (is_guessed) {
    with_guessed_ends_.insert(id);
  } else {
    with_guessed_ends_.erase(id);
  }
}

void WorkloadStore::set_guest(WorkloadId id, bool is_guest) {
  if (is_guest) {
    guests_.insert(id);
  } else {
    guests_.erase(id);
  }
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
    if (const WorkloadInfo& increment = *find(id); !increment.is_evicting()) add_pods_of(increment);
  }
}

void WorkloadStore::mark_dirty(WorkloadId id) {
  if (WorkloadInfo* workload = find(id)) mark_dirty(*workload);
}

void WorkloadStore::mark_dirty(WorkloadInfo& workload) {
  if (!std::exchange(workload.is_dirty, true)) dirty_.push_back(workload.id);
}

void WorkloadStore::mark_for_replan(WorkloadId id) {
  WorkloadInfo* workload = find(id);
  if (!workload) return;
  workload->needs_replan = true;
  mark_dirty(*workload);
}

void WorkloadStore::mark_increments_dirty(WorkloadId gang) {
  for (const WorkloadId id : increments_of(gang)) mark_dirty(id);
}

std::vector<WorkloadId> WorkloadStore::take_dirty() {
  if (!increments_.empty()) {
    std::ranges::stable_partition(dirty_, [&](WorkloadId id) {
      const WorkloadInfo* workload = find(id);
      return !workload || !workload->spec.is_increment();
    });
  }
  return std::exchange(dirty_, {});
}

}  // namespace muster::engine
