#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/node.h"
#include "model/pod.h"
#include "model/time.h"

namespace muster {

// Listed in the order in which a scale-up prefers them.
enum class CapacityType { Reserved, Spot, OnDemand };

// A set of identical nodes that an autoscaler can grow.
struct NodeGroup {
  std::string name;
  Node template_node = {};  // has only the labels that every node of the group will have
  CapacityType capacity_type = CapacityType::OnDemand;
  std::optional<double> price = {};  // per node and hour
  Duration boot_time = {};
  int max_increase = 0;
  // When each node that is still booting will be ready, soonest first.
  std::vector<Time> arrivals = {};
  std::string newest_node = {};  // the name of the newest node that is ready
  bool operator==(const NodeGroup&) const = default;
};

// Everything that autoscaling needs to know about nodes that do not exist yet.
struct NodeGroups {
  std::vector<NodeGroup> groups = {};
  // The DaemonSet pods; each runs on every node that it is eligible for.
  std::vector<ProfileRef> daemons = {};
  bool operator==(const NodeGroups&) const = default;
};

// Fills in the topology labels that a template node lacks. A group whose template has the label of
// one level is taken to be on that network: its nodes share every wider level, and no narrower one.
void assume_network(Node& node, const std::string& group, const Topology& topology);

}  // namespace muster
