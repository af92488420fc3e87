#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "dialects/kueue/queues.h"
#include "dialects/queue_sources.h"
#include "model/settings.h"
#include "scheduler/cache/cache_changes.h"
#include "scheduler/cache/controller_objects.h"
#include "scheduler/cache/devices/device_request_builder.h"
#include "scheduler/cache/dry_run_cache.h"
#include "scheduler/cache/health/node_health.h"
#include "scheduler/cache/history_store.h"
#include "scheduler/cache/pod_store.h"
#include "scheduler/cache/scaling_objects.h"
#include "scheduler/cache/telemetry/telemetry_policies.h"
#include "scheduler/cache/volume_claim_cache.h"
#include "scheduler/cache/workload_entry_store.h"

namespace muster::cache {

class ControllerObjectCache;
class DeviceCache;
class HistoryTracker;
class NodeCache;
class OwnerCache;
class OwnerIndex;
class OwnerResolver;
class QueueCache;
class TemplatePodBuilder;

// The read-only side of the Cache, as controllers and status views see it: the counterpart of
// client-go's listers. A pointer result is null if there is no such object. Pointers and references
// to objects are valid until the cache next changes.
class CacheView {
 public:
  CacheView(const CacheView&) = delete;
  CacheView& operator=(const CacheView&) = delete;

  // Pods, of any scheduler.
  const PodRecord* pod(PodId id) const { return parts_.pods->find(id); }
  const PodRecord* pod(const std::string& key) const;  // by "namespace/name"
  // The pods that the object owns or groups, whichever workload they are in.
  std::vector<const PodRecord*> pods_under(const WorkloadKey& owner) const;
  // Whether the `--scope-*` flags cover the pod's namespace.
  bool is_in_scope(const PodRecord& record) const;
  // How many pods wait for Muster to give them a node.
  int64_t waiting_pods() const { return parts_.entries->waiting_pods(); }

  // Workloads and their owners.
  const WorkloadEntry* workload(WorkloadId id) const { return parts_.entries->find(id); }
  const WorkloadEntry* workload(const WorkloadKey& key) const { return parts_.entries->find(key); }
  const std::map<WorkloadKey, WorkloadEntry>& workloads() const { return parts_.entries->all(); }
  // What users see as the workload: an increment's gang, and otherwise the entry itself.
  const WorkloadEntry& top_level_workload(const WorkloadEntry& entry) const;
  const dialects::Job* job_of(const dialects::Pod& pod) const;
  // The PodGroup that an operator has created for this owner.
  const WorkloadEntry* owned_pod_group(const WorkloadEntry& owner) const;
  // Whether the group's controller is of a kind that Muster reads, and is not cached.
  bool lacks_controller(const dialects::PodGroup& group) const;
  const HistoryStore& history() const;
  const DryRunCache& dry_run_cache() const;

  // Queues.
  const dialects::KueueQueues& queues() const;
  const dialects::QueueSources& queue_sources() const;
  // By the "namespace/name" of their LocalQueue, which need not exist.
  const std::map<std::string, std::set<WorkloadId>>& workloads_by_queue() const;

  // Nodes. The nodes themselves are in the engine's ledger.
  const NodeHealth& node_health() const;
  const TelemetryPolicies& telemetry() const { return *parts_.telemetry; }
  const ScalingObjects& scaling_objects() const;

  // Devices and volumes.
  const DeviceInventory& device_inventory() const;
  const ResourceClaimCache& resource_claims() const;
  const VolumeClaimCache& volume_claims() const;
  // The devices that a bound pod shares or has claimed, by names that are unique on its node.
  std::vector<std::string> devices_of(const PodRecord& record) const;
  // The pod's accelerators. A shared claim is divided equally among its placed pods.
  double accelerators_of(const PodRecord& record) const;

  const ControllerObjects& controller_objects() const;

 protected:
  // Pointers, because the Cache constructs this base before the members that they point to.
  struct Parts {
    const Settings* settings;
    const PodStore* pods;
    const WorkloadEntryStore* entries;
    const OwnerResolver* resolver;
    const OwnerIndex* owner_index;
    const OwnerCache* owners;
    const DeviceCache* devices;
    const NodeCache* nodes;
    const TelemetryPolicies* telemetry;
    const QueueCache* queues;
    const TemplatePodBuilder* templates;
    const HistoryTracker* history;
    const ControllerObjectCache* controller_objects;
  };

  explicit CacheView(const Parts& parts) : parts_(parts) {}
  ~CacheView() = default;

 private:
  Parts parts_;
};

}  // namespace muster::cache
