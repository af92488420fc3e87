#pragma once

#include <cstdint>
#include <optional>

#include "engine/fit/obstacle.h"
#include "engine/ledger/ledger.h"

namespace muster::engine {

// The one test of a shape against a single node: its rules, its resources, devices and ports.
// Valid until a node is edited.
class NodeFit {
 public:
  NodeFit(const Ledger& ledger, const PodShape& shape)
      : ledger_(&ledger),
        shape_(&shape),
        demands_(ledger.free_resources().demands(shape.requests)) {}

  // Whether the rules allow the node, whatever runs on it.
  static bool eligible(const NodeRules& rules, const Node& node);

  // If not, then no flavor's tolerations and no eviction would get the pod there.
  static bool could_ever_hold(const Node& node, const PodShape& shape) {
    return shape.node_rules.selects(node) && node.allocatable.covers(shape.requests) &&
           has_devices_for(node, shape.devices);
  }

  // How many more such pods an eligible node takes.
  int32_t copies(NodeId node) const;
  bool fits(NodeId node) const;
  // Whether one pod more than those that fit would find no devices.
  bool lacks_devices(NodeId node) const;
  // Says why `fits` is false.
  std::optional<Obstacle> obstacle(NodeId node) const;

  const ResourceDemands& demands() const { return demands_; }

 private:
  // When all are idle.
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
