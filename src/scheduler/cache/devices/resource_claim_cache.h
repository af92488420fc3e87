#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "dialects/core/pod.h"
#include "dialects/core/pod_group.h"
#include "engine/devices/device_use.h"
#include "model/settings.h"
#include "scheduler/cache/devices/device_inventory.h"

namespace muster::cache {

// One ResourceClaim of a pod or a template.
struct DeviceClaim {
  std::string entry;
  std::string key = {};                             // empty until a controller has made it
  const dialects::ResourceClaim* object = nullptr;  // lasts until the next change
  std::shared_ptr<const dialects::ClaimSpec> spec = {};
  bool is_own = false;        // no other pod can use it
  bool has_one_user = false;  // for now, so that it is planned as if it were that pod's own
  std::optional<dialects::ClaimConsumer> group = {};
  std::string error = {};  // the end of a sentence about it

  // Muster makes that one, for what the containers ask by a resource's name.
  bool is_extended() const { return entry == dialects::kExtendedEntry; }
  const dialects::ClaimAllocation* allocation() const {
    return object && object->allocation ? &*object->allocation : nullptr;
  }
  bool is_shared() const { return !is_own && !has_one_user; }
  // The same for all the pods that share it; empty if it is not shared.
  std::string shared_name() const;
  // Of the names of its choices, within the pod's wish.
  std::string prefix() const { return "claim " + (is_shared() ? shared_name() : entry) + '/'; }
};

// ResourceClaims and their templates, and who has looked at which.
class ResourceClaimCache {
 public:
  // An object that was looked up: a claim by its key, or another by its kind and key.
  using DependencyKey = std::string;
  static inline const DependencyKey kAnyDevice = "any device";
  static inline const DependencyKey kRemoteDevices = "remote devices";

  ResourceClaimCache(const DeviceInventory& inventory, const Settings& settings)
      : inventory_(inventory), settings_(settings) {}

  void set(const dialects::ResourceClaim& claim, bool exists);
  void set(const dialects::ResourceClaimTemplate& claim_template, bool exists);
  void set(const dialects::PodGroup& group, bool exists);

  void add_dependant(const std::vector<DependencyKey>& dependencies, PodId user);
  void remove_dependant(const std::vector<DependencyKey>& dependencies, PodId user);
  // In ascending order, and perhaps with repeats.
  const std::multiset<PodId>& dependants(const DependencyKey& dependency) const;
  void mark_dirty(const DependencyKey& dependency) { dirty_.insert(dependency); }
  std::set<DependencyKey> take_dirty();
  // Counts the pods that name claims, or that will be made from a template that does.
  void count_users(const dialects::Pod& pod, int pods);

  // Adds to `dependencies` what it looked up.
  std::vector<DeviceClaim> claims_of(const dialects::Pod& pod,
                                     std::vector<DependencyKey>* dependencies = nullptr) const;
  const dialects::ResourceClaim* find(const std::string& key) const;
  // Where its devices are: Inventory::kNetwork if on no node.
  std::string node_of(const dialects::ClaimAllocation& allocation) const;
  // Those of an allocated claim that are on nodes, named as the engine would have chosen them.
  std::vector<DeviceAllocation> grants_of(DeviceClaim claim) const;
  // What allocated claims take of these, which are a node's or the network's.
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
    std::pair<bool, bool> were_several = {};  // of each, when its followers were last told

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
  std::map<DependencyKey, std::multiset<PodId>> dependants_;
  std::set<DependencyKey> dirty_;
};

}  // namespace muster::cache
