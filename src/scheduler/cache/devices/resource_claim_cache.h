#pragma once

#include <map>
#include <ranges>
#include <set>
#include <string>
#include <vector>

#include "dialects/core/pod.h"
#include "dialects/core/pod_group.h"
#include "engine/devices/device_use.h"
#include "model/settings.h"
#include "scheduler/cache/devices/device_inventory.h"
#include "scheduler/cache/pod_or_workload_id.h"

namespace muster::cache {

// One ResourceClaim of a pod or a template pod, resolved against the cache.
struct DeviceClaim {
  std::string entry;
  std::string key = {};  // empty until a controller has created the claim
  const dialects::ResourceClaim* object = nullptr;  // valid until the cache next changes
  std::shared_ptr<const dialects::ClaimSpec> spec = {};
  bool is_own = false;        // no other pod can use the claim
  bool has_one_user = false;  // at present, so the claim is planned as that pod's own
  std::optional<dialects::ClaimConsumer> group = {};
  std::string error = {};  // the end of a sentence about the claim

  // Whether this is the claim that Muster creates for the containers' extended resources.
  bool is_extended() const { return entry == dialects::kExtendedEntry; }
  const dialects::ClaimAllocation* allocation() const {
    return object && object->allocation ? &*object->allocation : nullptr;
  }
  bool is_shared() const { return !is_own && !has_one_user; }
  // A name that is the same for all pods that share the claim. Empty if the claim is not shared.
  std::string shared_name() const;
  // The prefix of the names of the claim's choices in the pod's DeviceRequest.
  std::string prefix() const { return "claim " + (is_shared() ? shared_name() : entry) + '/'; }
};

// ResourceClaims and their templates. Remembers which pods depend on each, so that a change
// recomputes only those pods.
class ResourceClaimCache {
 public:
  // Something that a pod's device request was built from: a claim by its key, another object by its
  // kind and key, or one of the constants below.
  using DependencyKey = std::string;
  static inline const DependencyKey kAnyDevice = "any device";
  static inline const DependencyKey kRemoteDevices = "remote devices";

  ResourceClaimCache(const DeviceInventory& inventory, const Settings& settings)
      : inventory_(inventory), settings_(settings) {}

  void set(const dialects::ResourceClaim& claim, bool exists);
  void set(const dialects::ResourceClaimTemplate& claim_template, bool exists);
  void set(const dialects::PodGroup& group, bool exists);

  void add_dependant(const std::vector<DependencyKey>& dependencies, PodOrWorkloadId user);
  void remove_dependant(const std::vector<DependencyKey>& dependencies, PodOrWorkloadId user);
  // Oldest first. A user may be listed more than once.
  const std::multiset<PodOrWorkloadId>& dependants(const DependencyKey& dependency) const;
  // The same without the workloads, as a view of PodIds.
  auto dependant_pods(const DependencyKey& dependency) const {
    return dependants(dependency) | std::views::transform(&PodOrWorkloadId::pod) |
           std::views::filter([](PodId pod) { return pod != PodId::None; });
  }
  void mark_dirty(const DependencyKey& dependency) { dirty_.insert(dependency); }
  std::set<DependencyKey> take_dirty();
  // Adds `pods`, which may be negative, to the user counts of the claims that the pod or template
  // names.
  void count_users(const dialects::Pod& pod, int pods);

  // Resolves the pod's claims. Adds to `dependencies` everything that was looked up.
  std::vector<DeviceClaim> claims_of(const dialects::Pod& pod,
                                     std::vector<DependencyKey>* dependencies = nullptr) const;
  const dialects::ResourceClaim* find(const std::string& key) const;
  // The node that has the allocated devices, or DeviceInventory::kNetwork if none has.
  std::string node_of(const dialects::ClaimAllocation& allocation) const;
  // The node-local devices of an allocated claim, under the choice names that the engine would have
  // used.
  std::vector<DeviceAllocation> local_allocations_of(DeviceClaim claim) const;
  // What allocated claims take of `devices`, which are those of `node`.
  engine::DeviceUse use_of(const Devices& devices, const std::string& node) const;

 private:
  DeviceClaim resolve(const dialects::Pod& pod, const dialects::ClaimEntry& entry,
                      std::vector<DependencyKey>& dependencies) const;
  std::optional<DeviceClaim> extended_claim(const dialects::Pod& pod) const;
  void index(const dialects::ResourceClaim& claim, bool exists);

  struct GroupClaims {
    std::string uid;
    std::vector<dialects::ClaimEntry> entries;

    bool operator==(const GroupClaims&) const = default;
  };

  struct Users {
    int pods = 0;
    int to_be_made = 0;
    // `are_several` when the dependants were last marked dirty.
    std::pair<bool, bool> were_several = {};

    std::pair<bool, bool> are_several() const { return {pods > 1, to_be_made > 1}; }
  };

  bool has_one_user(const DeviceClaim& claim, const dialects::Pod& pod) const;

  const DeviceInventory& inventory_;
  const Settings& settings_;
  std::map<std::string, Users> users_;  // by claim
  std::set<std::string> recounted_;
  std::map<std::string, dialects::ResourceClaim> claims_;
  std::map<std::string, dialects::ResourceClaimTemplate> templates_;
  std::map<std::string, GroupClaims> groups_;
  std::map<std::string, std::set<std::string>> claims_by_pool_;
  std::map<DependencyKey, std::multiset<PodOrWorkloadId>> dependants_;
  std::set<DependencyKey> dirty_;
};

}  // namespace muster::cache
