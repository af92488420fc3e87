#pragma once

#include <map>

#include "dialects/core/pod_group.h"
#include "scheduler/cache/workload_entry_store.h"

namespace muster::cache {

// Finds the PodGroup that an operator has created for one of its objects, such as a PyTorchJob.
// Muster schedules the object itself, and takes its queue, minimums and topology from that group.
class OwnedPodGroups {
 public:
  explicit OwnedPodGroups(WorkloadEntryStore& entries) : entries_(entries) {}

  // Indexes the group under its controller, and marks that controller's entry dirty.
  void set(const dialects::PodGroup& group, bool exists);

  // The entry of the group that was created for a framework's object, or null.
  const WorkloadEntry* made_for(const WorkloadEntry& entry) const;
  // The group whose options apply to the entry: the one that its pods name, or else the one that
  // was made for it. Null if there is none, or if it has sub-groups and so is scheduled by itself.
  const dialects::PodGroup* options_source(const WorkloadEntry& entry) const;

 private:
  WorkloadEntryStore& entries_;
  std::map<WorkloadKey, WorkloadKey> groups_;  // by their controllers
};

}  // namespace muster::cache
