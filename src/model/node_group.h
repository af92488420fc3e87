#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/node.h"
#include "model/pod.h"
#include "model/time.h"

namespace muster {

// In the order in which they are bought.
enum class CapacityType { Reserved, Spot, OnDemand };

// Equal nodes that can be bought.
struct NodeGroup {
  std::string name;
  Node template_node = {};  // with only the labels that every one of them will have
  CapacityType capacity_type = CapacityType::OnDemand;
  std::optional<double> price = {};  // of one node for an hour
  Duration boot_time = {};
  int max_increase = 0;
  std::vector<Time> arrivals = {};  // of those that were bought and are not ready, soonest first
  std::string newest_node = {};     // of those that are
  bool operator==(const NodeGroup&) const = default;
};

struct NodeGroups {
  std::vector<NodeGroup> groups = {};
  std::vector<ProfileRef> daemons = {};  // each runs on every node that it may
  bool operator==(const NodeGroups&) const = default;
};

// A group that promises one level of a network is on that network. Its nodes are taken to share
// the wider levels, and none of the narrower ones.
void assume_network(Node& node, const std::string& group, const Topology& topology);

}  // namespace muster
