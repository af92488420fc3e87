#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "dialects/core/storage.h"
#include "scheduler/cache/storage_pools.h"

namespace muster::cache {

// The PersistentVolumes that exist or can be provisioned, and how many volumes each node can
// attach.
class VolumeCache {
 public:
  // What a WaitForFirstConsumer claim requires of its first pod's node.
  struct NodeRequirements {
    NodeSelector node_affinity = {};
    Resources requests = {};
    bool is_local = false;  // every volume that the claim could get is local to one node
  };

  // What must be recomputed because of the changes since the last `take_changes`.
  struct Changes {
    std::set<Labels::Entry> node_labels = {};  // the nodes that have one of these
    std::set<std::string> claims = {};
    bool claims_with_selectors = false;  // the unbound claims that select volumes by label
    bool unbound_claims = false;
  };

  void set(const dialects::PersistentVolume& volume, bool exists);
  void set(const dialects::StorageRule& rule, bool exists);
  Changes take_changes();

  // Adds attachment limits and unused local volumes to the node as resources, so that the needs of
  // a gang's pods add up, and sets `Node::storage`.
  void decorate_node(Node& node) const;
  // A template node has no local volumes, and keeps the attachment limits of the node that it was
  // copied from.
  void decorate_template_node(Node& node) const;

  // Null if there is no such volume.
  const dialects::PersistentVolume* volume(const std::string& name) const;
  std::set<std::string> limited_drivers() const;
  Resources attachment(const std::string& driver) const;
  bool waits_for_first_consumer(const dialects::PersistentVolumeClaim& claim) const;

  // These three take a claim that waits for its first consumer. `volumes_for` lists the suitable
  // volumes that the node may reach, the smallest first.
  NodeRequirements requirements_of(const dialects::PersistentVolumeClaim& claim) const;
  std::vector<const dialects::PersistentVolume*> volumes_for(
      const dialects::PersistentVolumeClaim& claim, const Node& node) const;
  NodeSelector provisioning_topology(const dialects::PersistentVolumeClaim& claim) const;

 private:
  using Kind = dialects::StorageRule::Kind;
  using VolumeList = std::vector<const dialects::PersistentVolume*>;
  // By a key and then by name. They point into `volumes_`.
  using VolumeIndex =
      std::map<std::string, std::map<std::string, const dialects::PersistentVolume*>>;

  const dialects::StorageRule* rule(Kind kind, const std::string& key) const;
  void count(const dialects::PersistentVolume& volume, int sign);
  void count(const dialects::StorageRule& rule, int sign);
  void decorate(Node& node, const std::string& host) const;
  NodeSelector nodes_with_pooled_volumes(const dialects::PersistentVolumeClaim& claim) const;
  const dialects::PersistentVolume* prebound_to(const dialects::PersistentVolumeClaim& claim) const;

  std::map<std::string, dialects::PersistentVolume> volumes_;
  // Each unbound volume is in one of these three. A pooled volume depends on its hostname alone.
  VolumeIndex prebound_;  // by claim
  VolumeIndex pooled_;    // by hostname
  VolumeIndex unpooled_;  // by storage class
  StoragePools pools_;
  std::map<std::string, dialects::VolumeSpec>
      volume_pools_;                                // what the volumes of each have in common
  std::map<std::string, Resources> local_volumes_;  // unbound ones, by hostname

  std::map<std::pair<Kind, std::string>, dialects::StorageRule> rules_;
  std::set<std::string> unpooled_capacities_;
  std::map<std::string, int> limits_;  // by CSI driver: how many nodes set a limit
  Changes changes_;
};

}  // namespace muster::cache
