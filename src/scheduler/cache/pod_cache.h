#pragma once

#include <set>
#include <vector>

#include "dialects/catalog.h"
#include "engine/engine.h"
#include "scheduler/cache/cache_changes.h"
#include "scheduler/cache/devices/device_cache.h"
#include "scheduler/cache/health/flaky_node_detector.h"
#include "scheduler/cache/interner.h"
#include "scheduler/cache/owner_index.h"
#include "scheduler/cache/pod_or_workload_id.h"
#include "scheduler/cache/pod_profile_builder.h"
#include "scheduler/cache/pod_store.h"
#include "scheduler/cache/resource_quota_cache.h"
#include "scheduler/cache/workload_entry_store.h"

namespace muster::cache {

// Applies each pod event: updates the pod's record, its place in a workload, its claims and its
// ResourceQuota usage. A pod that uses capacity on a node is handed to the engine at once, whoever
// has scheduled it. A waiting pod reaches the engine at the next flush, as a workload's member.
class PodCache {
 public:
  PodCache(engine::Engine& engine, PodStore& pods, WorkloadEntryStore& entries, OwnerIndex& owners,
           DeviceCache& devices, PodProfileBuilder& profiles, FlakyNodeDetector& flaky_nodes,
           Interner& interner);

  void set(dialects::Pod pod);
  void remove(const dialects::ObjectMeta& pod);
  void set_resource_quota(const dialects::ResourceQuota& quota, bool exists);

  // Moves the pods whose owners have changed to the entries that they belong in.
  void sync_owners();
  // Builds a pod's profile again, or marks a workload dirty so that its template pods are rebuilt.
  void refresh(PodOrWorkloadId id);
  // Adds every pod and workload whose profile may involve accelerators or other devices.
  void add_device_users(std::set<PodOrWorkloadId>& users) const;
  // Marks the gangs whose split waits for a bind, if one of their changed pods is running.
  void mark_gangs_awaiting_bind();
  void sync_resource_quotas() { resource_quotas_.sync_to(engine_); }

  // The entries that are dirty or touched, and those of the changed pods. Sorted.
  std::vector<WorkloadId> touched_workloads() const;
  // Fills in `pods`, `vgpu_pods` and `touched`. Call this before taking the entries' changes.
  void take_changes(CacheChanges& changes);

  const ResourceQuotaCache& resource_quotas() const { return resource_quotas_; }

 private:
  void track_readiness(PodRecord& record, const dialects::Pod& next);
  void sync_assigned_pod(const PodRecord& record, bool was_nominated);

  engine::Engine& engine_;
  PodStore& pods_;
  WorkloadEntryStore& entries_;
  OwnerIndex& owners_;
  DeviceCache& devices_;
  PodProfileBuilder& profiles_;
  FlakyNodeDetector& flaky_nodes_;
  Interner& interner_;
  ResourceQuotaCache resource_quotas_;
  std::vector<PodId> changed_pods_;
  std::vector<PodId> changed_vgpu_pods_;
};

}  // namespace muster::cache
