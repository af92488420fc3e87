#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "dialects/catalog.h"
#include "dialects/kueue/queues.h"
#include "engine/engine.h"
#include "scheduler/cache/cache_changes.h"
#include "scheduler/cache/node_cache.h"
#include "scheduler/cache/owned_pod_groups.h"
#include "scheduler/cache/queue_placer.h"
#include "scheduler/cache/workload_entry_store.h"

namespace muster::cache {

// Hands the engine the queues of every API as one forest, and assigns each entry its queue and the
// Kueue Workload that records its admission.
class QueueCache {
 public:
  QueueCache(engine::Engine& engine, const Settings& settings, WorkloadEntryStore& entries,
             const OwnedPodGroups& owned_groups, NodeCache& nodes);

  // Takes queues and everything that they refer to, and ignores objects of other kinds.
  void set(const dialects::Object& object, bool exists);
  // `owner` is the key of the entry that the Workload belongs to.
  void set_workload(dialects::KueueWorkload workload, WorkloadKey owner);
  void remove_workload(const std::string& key);

  // Works out what the changes to queues and network tiers imply, and marks the affected entries.
  void recompute();
  // Sets the entry's queue, Kueue Workload and dispatch flags.
  void assign_queue(WorkloadEntry& entry);
  // The same for a preview, which is not listed under its queue and is never dispatched.
  void assign_queue_to_preview(WorkloadEntry& entry);
  // Gives the engine the forest, if it has changed. Call this after assigning queues, which may
  // create some.
  void sync_forest();
  // Fills in `queue_sources`.
  void take_changes(CacheChanges& changes);

  // Marks every entry that is in a LocalQueue.
  void mark_queued_dirty();

  const dialects::KueueQueues& kueue() const { return kueue_; }
  const dialects::QueueSources& sources() const { return placer_.sources(); }
  // By the "namespace/name" of their LocalQueue, which need not exist.
  const std::map<std::string, std::set<WorkloadId>>& workloads_by_queue() const {
    return by_queue_;
  }

 private:
  void mark_rerouted_dirty(const std::string& local_queue);

  engine::Engine& engine_;
  const Settings& settings_;
  WorkloadEntryStore& entries_;
  NodeCache& nodes_;
  dialects::KueueQueues kueue_;
  QueuePlacer placer_;
  std::map<std::string, std::set<WorkloadId>> by_queue_;
  absl::flat_hash_map<std::string, WorkloadEntry*> by_kueue_workload_;
  std::vector<Flavor> flavors_;  // as the engine has them
  bool is_forest_dirty_ = false;
  bool sources_changed_ = false;
};

}  // namespace muster::cache
