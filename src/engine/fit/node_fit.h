#pragma once

#include <cstdint>
#include <optional>

#include "engine/fit/obstacle.h"
#include "engine/ledger/ledger.h"

namespace muster::engine {

// The only test of a pod shape against a single node: node rules, resources, devices and ports. An
// instance is valid until any node is edited.
class NodeFit {
 public:
  NodeFit(const Ledger& ledger, const PodShape& shape)
      : ledger_(&ledger),
        shape_(&shape),
        demands_(ledger.free_resources().demands(shape.requests)) {}

  // Whether the rules allow the node, whatever runs on it.
  static bool eligible(const NodeRules& rules, const Node& node);

  // If this is false, neither a flavor's tolerations nor any eviction would get the pod onto the
  // node.
  static bool could_ever_hold(const Node& node, const PodShape& shape) {
    return shape.node_rules.selects(node) && node.allocatable.covers(shape.requests) &&
           has_devices_for(node, shape.devices);
  }

  // How many more pods of the shape fit on the node. The caller checks that the node is eligible.
  int32_t copies(NodeId node) const;
  bool fits(NodeId node) const;
  // Whether the next pod, after those that fit, would find no devices.
  bool lacks_devices(NodeId node) const;
  // Why `fits` is false, or nothing if it is true.
  std::optional<Obstacle> obstacle(NodeId node) const;

  const ResourceDemands& demands() const { return demands_; }

 private:
  // Whether the node could satisfy the request if all its devices were idle.
  static bool has_devices_for(const Node& node, const DeviceRequest& request);
  bool is_claim_overdrawn(NodeId node) const;
  int32_t room_beside_claims(NodeId node, int32_t most) const;
  int32_t device_room(NodeId node, int32_t most) const;
  const ExclusiveResource* taken_exclusive(NodeId node) const;
  std::optional<Obstacle> shortage(NodeId node) const;

  const Ledger* ledger_;
  const PodShape* shape_;
  ResourceDemands demands_;
};

}  // namespace muster::engine
