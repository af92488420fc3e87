#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "dialects/core/storage.h"

namespace muster::cache {

// The volumes that exist or can be made, and how many a node can attach.
class VolumeCache {
 public:
  // What a claim that waits for its first pod demands of that pod's node.
  struct NodeRequirements {
    NodeSelector node_affinity = {};
    Resources requests = {};
    bool is_local = false;  // each volume that it could get is on one node
  };

  // Returns whether that matters to unbound claims, and adds the nodes that must be furnished
  // again.
  bool set(const dialects::PersistentVolume& volume, bool exists, std::set<std::string>& nodes);
  void set(const dialects::StorageRule& rule, bool exists);
  // Attachments and unused local volumes count as resources, so that a gang's pods add up.
  void decorate_node(Node& node) const;
  // A node that is yet to be bought has no local volumes, and the limits of the one it is like.
  void decorate_template_node(Node& node) const;

  // Null if it does not exist.
  const dialects::PersistentVolume* volume(const std::string& name) const;
  std::set<std::string> limited_drivers() const;
  Resources attachment(const std::string& driver) const;
  bool waits_for_first_consumer(const dialects::PersistentVolumeClaim& claim) const;

  // All three are for a claim that does. Of the volumes that would do, the smallest comes first.
  NodeRequirements requirements_of(const dialects::PersistentVolumeClaim& claim) const;
  std::vector<const dialects::PersistentVolume*> volumes_for(
      const dialects::PersistentVolumeClaim& claim) const;
  NodeSelector provisioning_topology(const dialects::PersistentVolumeClaim& claim) const;

 private:
  using Kind = dialects::StorageRule::Kind;

  const dialects::StorageRule* rule(Kind kind, const std::string& key) const;
  bool count(const dialects::PersistentVolume& volume, int sign, std::set<std::string>& nodes);

  std::map<std::string, dialects::PersistentVolume> volumes_;
  // By class and by name. They point into `volumes_`.
  std::map<std::string, std::map<std::string, const dialects::PersistentVolume*>> available_;
  std::map<std::string, Resources> local_volumes_;  // available ones, by node
  std::map<std::pair<Kind, std::string>, dialects::StorageRule> rules_;
  std::map<std::string, int> limits_;  // how many nodes have one, by driver
};

}  // namespace muster::cache
