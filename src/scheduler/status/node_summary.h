#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "engine/ledger/ledger.h"

namespace muster::status {

// What every view says of a node. The live views add its health and its pods (NodeRow).
struct NodeSummary {
  std::string name;
  std::string rack = {};       // the path of its narrowest domain; empty without a Topology
  bool is_schedulable = true;  // ready, and neither cordoned nor tainted
  Amount gpus = 0;
  Amount free_gpus = 0;
  size_t pod_count = 0;  // of any scheduler, together with capacity that is held for pods to come
  Amount cpu = 0;
};

// Never negative, though other schedulers may have overcommitted the node.
Amount free_gpus_of(engine::NodeId id, const engine::Ledger& ledger);
NodeSummary node_summary(engine::NodeId id, const engine::Ledger& ledger, const Topology& topology);
// All nodes, in rack order.
std::vector<NodeSummary> node_summaries(const engine::Ledger& ledger, const Topology& topology);

// Orders by rack and then by name, with numbers by value: n2 comes before n10.
bool in_rack_order(const NodeSummary& left, const NodeSummary& right);

}  // namespace muster::status
