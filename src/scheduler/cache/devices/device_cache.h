#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dialects/catalog.h"
#include "engine/engine.h"
#include "scheduler/cache/cache_changes.h"
#include "scheduler/cache/devices/device_inventory.h"
#include "scheduler/cache/devices/device_request_builder.h"
#include "scheduler/cache/devices/resource_claim_cache.h"
#include "scheduler/cache/id_sequence.h"
#include "scheduler/cache/pod_or_workload_id.h"
#include "scheduler/cache/pod_store.h"
#include "scheduler/cache/volume_claim_cache.h"

namespace muster::cache {

// Devices and volumes: what they add to each node, what they demand of each pod, and which nodes
// and pods a change to them invalidates. A *user* is a pod or a template pod that may name claims.
class DeviceCache {
 public:
  // What must be recomputed because a device, a volume or a claim has changed.
  struct Invalidated {
    DeviceInventory::Changes inventory = {};  // with the nodes whose volumes have changed
    std::set<PodOrWorkloadId> users = {};
    bool has_dirty_claims = false;

    bool empty() const {
      return !has_dirty_claims && users.empty() && inventory.nodes.empty() && !inventory.all_nodes;
    }
  };

  DeviceCache(engine::Engine& engine, const Settings& settings, IdSequence& ids,
              const PodStore& pods);

  // Ignores objects of other kinds.
  void set(const dialects::Object& object, bool exists);

  // Registers the claims that the record's pod names.
  void add_user(const PodRecord& record);
  // Undoes `add_user` for a pod that is about to be replaced by its next version.
  void begin_update(const PodRecord& record);
  // Forgets a user altogether, with everything that its device request was built from.
  void remove_user(PodRecord& record);

  // Whether `constrain` may change the pod's shape.
  bool applies_to(const PodRecord& record) const;
  // Adds the constraints of the pod's devices and volumes to its shape and labels. Returns why the
  // pod must wait for them, if it must.
  std::optional<Blocker> constrain(PodRecord& record, PodShape& shape, Labels& labels);
  // Adds the node's devices and volume limits to it.
  void decorate_node(Node& node);

  Invalidated take_invalidated();
  // Has `sync_claims` look at the pod's claims, since who holds a claim's devices depends on its
  // pods.
  void mark_claims_dirty(const PodRecord& record);
  // Makes sure that the engine counts each dirty claim's devices as taken, exactly once.
  void sync_claims();
  // Fills in `claims`.
  void take_changes(CacheChanges& changes);

  // The devices that the pod has been given, for its AssignedPod.
  DeviceAllocations allocations_of(const PodRecord& record) const;
  // The devices that a bound pod shares or has claimed, by names that are unique on its node.
  std::vector<std::string> device_names_of(const PodRecord& record) const;
  // The pod's accelerators. A shared claim is divided equally among its placed pods.
  double accelerators_of(const PodRecord& record) const;

  DeviceInventory& inventory() { return inventory_; }
  const DeviceInventory& inventory() const { return inventory_; }
  const ResourceClaimCache& resource_claims() const { return resource_claims_; }
  const VolumeClaimCache& volume_claims() const { return volume_claims_; }

 private:
  // A claim whose devices are on a node.
  struct LocalClaim {
    PodId holder =
        PodId::None;  // holds the devices in the engine while no pod of the claim is bound
    bool has_had_pods = false;
  };

  void drop_device_refs(PodRecord& record);
  void sync_claim(const std::string& key);

  engine::Engine& engine_;
  IdSequence& ids_;
  const PodStore& pods_;
  DeviceInventory inventory_;
  ResourceClaimCache resource_claims_;
  DeviceRequestBuilder request_builder_;
  VolumeClaimCache volume_claims_;
  std::map<std::string, LocalClaim> local_claims_;
  std::set<std::string> dirty_claims_;
  std::vector<std::string> changed_allocated_claims_;
};

}  // namespace muster::cache
