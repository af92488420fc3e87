#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "dialects/core/pod.h"
#include "model/workload.h"
#include "scheduler/cache/workload_key.h"

namespace muster::cache {

struct DeviceRefs;
struct ExtenderCall;
struct WorkloadEntry;

// A pod of any scheduler, and what the cache derives for it from other objects. A record without an
// id is a *template pod*: a prediction of the pods that an owner will create.
struct PodRecord {
  dialects::Pod pod;
  PodId id = PodId::None;
  ProfileRef profile = {};
  CopyOnWrite<Blocker> blocker = {};  // why this pod cannot be bound to any node

  // The entry of the pod's topmost owner, and the entry that schedules the pod: the same one, or a
  // child workload of it. Both are null for another scheduler's pod that has neither a queue nor an
  // owner that Muster reads.
  WorkloadEntry* root_owner = nullptr;
  WorkloadEntry* entry = nullptr;
  OwnerChain owner_chain = {};
  // The pod's rank in its workload is `first_rank + *rank`.
  std::optional<int> rank = {};  // within its role or group
  int first_rank = 0;
  bool is_managed = false;      // Muster chooses the pod's node
  bool is_of_past_run = false;  // the pod belongs to an earlier run of its group
  bool is_surplus = false;      // the pod is not in its gang's quorum
  bool is_arriving = false;     // the pod has joined a stable gang, and has no increment yet
  bool has_lost_readiness = false;
  std::shared_ptr<const DeviceRefs> device_refs = {};
  std::shared_ptr<const ExtenderCall> extender_call = {};
  // For a template pod: its workload, and how many pods will be created from it.
  WorkloadId template_of = WorkloadId::None;
  int template_count = 0;

  bool waiting() const { return is_managed && pod.live() && !pod.bound(); }
  bool running() const { return pod.live() && pod.bound(); }
  // The pod's shape, including what its claims and its shared GPUs add.
  const PodShape& shape() const { return profile ? *profile->shape : *pod.spec.shape; }
};

using PodRecords = std::vector<PodRecord*>;

}  // namespace muster::cache
