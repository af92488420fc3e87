#pragma once

#include "dialects/catalog.h"
#include "scheduler/cache/interner.h"
#include "scheduler/cache/owned_pod_groups.h"
#include "scheduler/cache/owner_index.h"
#include "scheduler/cache/workload_entry_store.h"

namespace muster::cache {

// Stores the objects that own or group pods (Jobs, frameworks' jobs and PodGroups) in their
// entries, and tells the OwnerIndex when a change may move pods. Also holds the TrainingRuntimes,
// from which TrainJobs get their roles.
class OwnerCache {
 public:
  OwnerCache(WorkloadEntryStore& entries, OwnerIndex& index, Interner& interner)
      : entries_(entries), index_(index), interner_(interner), owned_groups_(entries) {}

  // `object` must hold an OwnerObject.
  void set(dialects::Object object);
  // Ignores objects that are not owners.
  void remove(const dialects::Object& object);
  void set_runtime(const dialects::TrainingRuntime& runtime, bool exists);

  // Makes `object` the entry's owner, and marks nothing as changed.
  void store(WorkloadEntry& entry, dialects::Object object);

  const OwnedPodGroups& owned_groups() const { return owned_groups_; }

 private:
  void remove_owner(const dialects::OwnerObject& owner);
  // Sets the TrainJob again as it was decoded, so that its roles are worked out afresh.
  void refresh_train_job(const dialects::FrameworkJob& train_job);
  void refresh_train_job_above(const WorkloadEntry& job_set);

  WorkloadEntryStore& entries_;
  OwnerIndex& index_;
  Interner& interner_;
  OwnedPodGroups owned_groups_;
  dialects::TrainingRuntimes runtimes_;
};

// The key of the entry that holds this owner.
WorkloadKey key_of_owner(const dialects::OwnerObject& owner);

}  // namespace muster::cache
