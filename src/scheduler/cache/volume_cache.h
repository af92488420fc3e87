#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "dialects/core/storage.h"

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

  // Returns whether unbound claims are affected. Adds to `nodes` those that must be decorated
  // again.
  bool set(const dialects::PersistentVolume& volume, bool exists, std::set<std::string>& nodes);
  void set(const dialects::StorageRule& rule, bool exists);
  // Adds attachment limits and unused local volumes to the node as resources, so that the needs of
  // a gang's pods add up.
  void decorate_node(Node& node) const;
  // A template node has no local volumes, and keeps the attachment limits of the node that it was
  // copied from.
  void decorate_template_node(Node& node) const;

  // Null if there is no such volume.
  const dialects::PersistentVolume* volume(const std::string& name) const;
  std::set<std::string> limited_drivers() const;
  Resources attachment(const std::string& driver) const;
  bool waits_for_first_consumer(const dialects::PersistentVolumeClaim& claim) const;

  // These three take a claim that waits for its first consumer. `volumes_for` lists the smallest
  // suitable volume first.
  NodeRequirements requirements_of(const dialects::PersistentVolumeClaim& claim) const;
  std::vector<const dialects::PersistentVolume*> volumes_for(
      const dialects::PersistentVolumeClaim& claim) const;
  NodeSelector provisioning_topology(const dialects::PersistentVolumeClaim& claim) const;

 private:
  using Kind = dialects::StorageRule::Kind;

  const dialects::StorageRule* rule(Kind kind, const std::string& key) const;
  bool count(const dialects::PersistentVolume& volume, int sign, std::set<std::string>& nodes);

  std::map<std::string, dialects::PersistentVolume> volumes_;
  // Unbound volumes, by storage class and name. They point into `volumes_`.
  std::map<std::string, std::map<std::string, const dialects::PersistentVolume*>> available_;
  std::map<std::string, Resources> local_volumes_;  // unbound ones, by node
  std::map<std::pair<Kind, std::string>, dialects::StorageRule> rules_;
  std::map<std::string, int> limits_;  // by CSI driver: how many nodes set a limit
};

}  // namespace muster::cache
