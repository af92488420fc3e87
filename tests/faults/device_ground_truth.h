#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "dialects/catalog.h"
#include "faults/fault_scenario.h"

namespace muster::faults {

// The API server's objects in a scenario with devices, and what they use on each node. It shares no
// code with the engine.
struct DeviceGroundTruth {
  struct Card {
    Amount memory = 0;
    Amount cores = 0;
    int sharers = 0;
  };

  struct Load {
    int whole_gpus = 0;                 // of a device plugin
    std::map<std::string, Card> cards;  // those that are shared
    std::set<std::string> devices;      // of the DRA driver
    std::set<size_t> attached;          // volume claims, each of which has a volume of its own
  };

  explicit DeviceGroundTruth(const FaultScenario& played) : scenario(played) {}

  // Takes any object, and keeps those that it needs.
  void set(const dialects::Object& object, bool exists);

  const Task& work_of(const dialects::Pod& pod) const;
  // The node need not exist any more.
  const Machine& machine_of(const std::string& node) const;
  // The node of a local volume; empty for another volume.
  std::string node_of_volume(const std::string& volume) const;
  const dialects::PersistentVolumeClaim& volume_claim(size_t index) const;
  // The names of a pod's ResourceClaims. The name is empty for one not yet made from its template.
  static std::vector<std::string> claims_of(const dialects::Pod& pod);
  // The pods that are bound to the node and have not ended, whether or not they are terminating.
  std::vector<const dialects::Pod*> pods_on(const std::string& node) const;
  // What a node's pods use, leaving out the disputed ones.
  Load load_of(const std::string& node) const;

  const FaultScenario& scenario;
  std::map<std::string, dialects::Pod> pods = {};  // by uid; the others are by name
  std::map<std::string, dialects::NodeObject> nodes = {};
  std::map<std::string, dialects::ResourceClaim> device_claims = {};
  std::map<std::string, dialects::PersistentVolumeClaim> volume_claims = {};
  std::map<std::string, dialects::PersistentVolume> volumes = {};
  std::set<size_t> suspended = {};  // tasks that are suspended and have not ended
  // The uids of the pods and claims that a deposed leader wrote, unseen by its successor.
  std::set<std::string> disputed = {};
};

}  // namespace muster::faults
