#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>

#include "model/serial_hash.h"
#include "model/settings.h"
#include "model/timer_queue.h"
#include "scheduler/cache/cache_changes.h"
#include "scheduler/cache/id_sequence.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// Every WorkloadEntry, by key and by id, and which entries the next flush must build again. An
// entry keeps its address until it is erased.
class WorkloadEntryStore {
 public:
  explicit WorkloadEntryStore(IdSequence& ids) : ids_(ids) {}

  // Each `find` returns null if there is no such entry.
  WorkloadEntry* find(WorkloadId id) { return find_by_id(id); }
  const WorkloadEntry* find(WorkloadId id) const { return find_by_id(id); }
  WorkloadEntry* find(const WorkloadKey& key) { return find_by_key(key); }
  const WorkloadEntry* find(const WorkloadKey& key) const { return find_by_key(key); }
  WorkloadEntry& at(WorkloadId id) { return *by_id_.at(id); }
  const WorkloadEntry& at(WorkloadId id) const { return *by_id_.at(id); }
  // The batch Job that owns the pod. Null if there is none, or if only its name is the same.
  const dialects::Job* job_of(const dialects::Pod& pod) const;

  const std::map<WorkloadKey, WorkloadEntry>& all() const { return entries_; }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }

  WorkloadEntry& find_or_add(WorkloadKey key);
  void erase(const WorkloadEntry& entry);

  // Gives an id to an entry that the caller owns, for a what-if query. The entry cannot be found by
  // its key, and no flush reports it.
  void add_preview(WorkloadEntry& entry);
  void erase_preview(const WorkloadEntry& entry);

  // Adds the pod to the counts of waiting pods if `sign` is 1, and takes it out if `sign` is -1.
  // Call this before and after any change to the pod's state or entry.
  void count_waiting(const PodRecord& record, int sign);
  int64_t waiting_pods() const { return waiting_pods_; }

  void mark_dirty(WorkloadEntry& entry) {
    if (!std::exchange(entry.is_dirty, true)) dirty_.push_back(entry.id);
  }
  void mark_dirty(const std::vector<WorkloadId>& ids);
  void mark_namespace_dirty(const std::string& ns);
  // These two tell the controllers of a change, without having the entry built again.
  void mark_touched(const WorkloadEntry& entry) { touched_.push_back(entry.id); }
  void mark_pod_group_changed(const WorkloadEntry& group) { pod_groups_.push_back(group.id); }

  // Each entry's next deadline, at which `mark_due_dirty` marks the entry.
  TimerQueue<WorkloadId>& timers() { return timers_; }
  Time next_deadline() const { return timers_.next_deadline(); }
  void mark_due_dirty(Time now);

  // In the order of marking. The list grows when an entry is marked, so iterate by index.
  const std::vector<WorkloadId>& dirty() const { return dirty_; }
  void move_dirty_increments_last();
  const std::vector<WorkloadId>& touched() const { return touched_; }
  // Fills in `workloads` and `pod_groups`, and empties all three lists.
  void take_changes(CacheChanges& changes);

 private:
  using KeyRef = std::reference_wrapper<const WorkloadKey>;
  struct SameKey {
    bool operator()(const WorkloadKey& left, const WorkloadKey& right) const {
      return left == right;
    }
  };

  WorkloadEntry* find_by_key(const WorkloadKey& key) const;
  WorkloadEntry* find_by_id(WorkloadId id) const {
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : found->second;
  }

  IdSequence& ids_;
  std::map<WorkloadKey, WorkloadEntry> entries_;
  absl::flat_hash_map<KeyRef, WorkloadEntry*, absl::Hash<WorkloadKey>, SameKey> by_key_;
  absl::flat_hash_map<WorkloadId, WorkloadEntry*, SerialHash> by_id_;
  TimerQueue<WorkloadId> timers_;
  std::vector<WorkloadId> dirty_;
  std::vector<WorkloadId> touched_;
  std::vector<WorkloadId> pod_groups_;
  int64_t waiting_pods_ = 0;
};

// Whether Muster admits or places the entry's work. Other schedulers' owners have entries too.
bool is_ours(const WorkloadEntry& entry, const Settings& settings);

}  // namespace muster::cache
