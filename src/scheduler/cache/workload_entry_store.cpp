#include "scheduler/cache/workload_entry_store.h"

#include <algorithm>

#include "scheduler/cache/workloads.h"

namespace muster::cache {

WorkloadEntry* WorkloadEntryStore::find_by_key(const WorkloadKey& key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second;
}

const dialects::Job* WorkloadEntryStore::job_of(const dialects::Pod& pod) const {
  if (!pod.owner || pod.owner->kind != dialects::kJobOwner) return nullptr;
  const WorkloadEntry* entry = find({pod.metadata.ns, pod.owner->name, WorkloadKey::Kind::Job});
  const dialects::Job* job = entry ? entry->owner->as<dialects::Job>() : nullptr;
  return job && !is_different_object(job->metadata, *pod.owner) ? job : nullptr;
}

WorkloadEntry& WorkloadEntryStore::find_or_add(WorkloadKey key) {
  if (WorkloadEntry* known = find(key)) return *known;
  auto& [kept_key, entry] = *entries_.try_emplace(std::move(key)).first;
  entry.key = &kept_key;
  entry.id = ids_.next_workload();
  by_key_.emplace(kept_key, &entry);
  by_id_.emplace(entry.id, &entry);
  return entry;
}

void WorkloadEntryStore::erase(const WorkloadEntry& entry) {
  timers_.erase(entry.id);
  by_id_.erase(entry.id);
  by_key_.erase(*entry.key);
  entries_.erase(entries_.find(*entry.key));
}

// An entry that is already flagged as dirty is never added to the list.
void WorkloadEntryStore::add_preview(WorkloadEntry& entry) {
  entry.id = ids_.next_workload();
  entry.is_dirty = true;
  entry.is_draft = true;
  by_id_.emplace(entry.id, &entry);
}

void WorkloadEntryStore::erase_preview(const WorkloadEntry& entry) {
  timers_.erase(entry.id);
  by_id_.erase(entry.id);
}

void WorkloadEntryStore::count_waiting(const PodRecord& record, int sign) {
  if (!record.waiting()) return;
  record.entry->waiting_pods += sign;
  waiting_pods_ += sign;
}

void WorkloadEntryStore::mark_dirty(const std::vector<WorkloadId>& ids) {
  for (const WorkloadId id : ids) mark_dirty(at(id));
}

void WorkloadEntryStore::mark_namespace_dirty(const std::string& ns) {
  for (auto next = entries_.lower_bound({ns, ""}); next != entries_.end() && next->first.ns == ns;
       ++next) {
    mark_dirty(next->second);
  }
}

void WorkloadEntryStore::mark_due_dirty(Time now) {
  while (const std::optional<WorkloadId> id = timers_.take_due(now)) mark_dirty(at(*id));
}

void WorkloadEntryStore::move_dirty_increments_last() {
  std::ranges::stable_partition(dirty_, [&](WorkloadId id) { return !at(id).is_increment(); });
}

void WorkloadEntryStore::take_changes(CacheChanges& changes) {
  changes.workloads = std::exchange(dirty_, {});
  changes.pod_groups = std::exchange(pod_groups_, {});
  touched_.clear();
}

bool is_ours(const WorkloadEntry& entry, const Settings& settings) {
  if (entry.is_part || entry.owner->traits().joins_pod_group) return false;
  return !entry.queue.empty() ||
         (entry.queue_placement && entry.queue_placement->admits_before_pods) ||
         names_scheduler(entry, settings);
}

}  // namespace muster::cache
