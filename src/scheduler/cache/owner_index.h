#pragma once

#include <map>
#include <set>
#include <vector>

#include <absl/container/btree_set.h>

#include "model/settings.h"
#include "scheduler/cache/owner_resolver.h"
#include "scheduler/cache/pod_or_workload_id.h"
#include "scheduler/cache/pod_store.h"
#include "scheduler/cache/workload_entry_store.h"

namespace muster::cache {

// Keeps every pod in the entry of its root owner, whichever of the two arrives first.
//
// The index remembers which owners each pod and each nested owner has looked up. When an owner
// appears, changes or goes, the next flush resolves exactly those pods and owners again.
class OwnerIndex {
 public:
  OwnerIndex(const Settings& settings, const OwnerResolver& resolver, WorkloadEntryStore& entries,
             PodStore& pods)
      : settings_(settings), resolver_(resolver), entries_(entries), pods_(pods) {}

  // Puts the pod into its root owner's entry, unless Muster could never schedule or queue the pod.
  // `former_root` is where it was before `detach`, or null.
  void attach(PodRecord& record, const WorkloadEntry* former_root);
  void detach(PodRecord& record);
  // Reports the PodGroups above the pod as changed.
  void mark_pod_groups_changed(const PodRecord& record);

  // Has everything under this owner resolved again. That waits for the flush, by which time the
  // pods of a deleted owner may have gone too.
  void mark_owner_changed(const WorkloadKey& owner);
  bool has_changed_owners() const { return !changed_owners_.empty(); }
  // Returns the pods under the changed owners, and marks the nested owners under them dirty.
  std::set<PodId> take_pods_of_changed_owners();
  // Resolves the pod again. Returns whether it was detached and attached.
  bool reattach(PodRecord& record);
  // Works out whether the entry's owner is a part of another workload, as a JobSet's Job is.
  void resolve_parent(WorkloadEntry& entry);

  // The pods that have joined a stable gang since the last call. Their entries were not marked
  // dirty, so that one pod costs the same in a gang of any size.
  PodRecords take_arrivals();
  // The pods that the object owns or groups, whichever workload they are in.
  std::vector<const PodRecord*> pods_under(const WorkloadKey& owner) const;

 private:
  bool may_move(const dialects::Pod& pod, const WorkloadKey& root) const;
  void add_to_entry(PodRecord& record, WorkloadEntry& root);
  void add_dependant(const OwnerChain& chain, PodOrWorkloadId id);
  // Also clears the chain.
  void remove_dependant(OwnerChain& chain, PodOrWorkloadId id);

  const Settings& settings_;
  const OwnerResolver& resolver_;
  WorkloadEntryStore& entries_;
  PodStore& pods_;
  // Who has looked each owner up. The pods in the owner's own entry are left out, to save memory.
  std::map<WorkloadKey, absl::btree_set<PodOrWorkloadId>> dependants_;
  std::set<WorkloadKey> changed_owners_;
  std::vector<PodId> arrivals_;
};

}  // namespace muster::cache
