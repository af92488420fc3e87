#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/node.h"
#include "model/pod.h"
#include "model/time.h"

namespace muster {

// In the order in which they are bought.
enum class Tenure { Reserved, Spot, OnDemand };

// Equal nodes that can be bought.
struct NodeGroup {
  std::string name;
  Node machine = {};  // with only the labels that every one of them will have
  Tenure tenure = Tenure::OnDemand;
  std::optional<double> price = {};  // of one node for an hour
  Duration boot_time = {};
  int for_sale = 0;
  std::vector<Time> arrivals = {};  // of those that were bought and are not ready, soonest first
  std::string newest = {};          // of those that are
  bool operator==(const NodeGroup&) const = default;
};

struct Supply {
  std::vector<NodeGroup> groups = {};
  std::vector<ProfileRef> daemons = {};  // each runs on every node that it may
  bool operator==(const Supply&) const = default;
};

// A group that promises one level of a network is on that network. Its nodes are taken to share
// the wider levels, and none of the narrower ones.
void assume_network(Node& node, const std::string& group, const Topology& topology);

}  // namespace muster
