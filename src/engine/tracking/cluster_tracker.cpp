#include "engine/tracking/cluster_tracker.h"

#include <utility>

namespace muster::engine {

NodeId ClusterTracker::set_node(Node node) {
  return record_change(ledger_.set_node(std::move(node)));
}

NodeId ClusterTracker::remove_node(const std::string& name) {
  return record_change(ledger_.remove_node(name));
}

NodeId ClusterTracker::record_change(NodeId node) {
  if (node == kNone) return node;
  if (ledger_.exists(node)) {
    risky_nodes_.set(node, ledger_.node(node));
  } else {
    risky_nodes_.erase(node);
  }
  has_changed_ = true;
  edited_nodes_.insert(node);
  return node;
}

void ClusterTracker::set_namespace(const std::string& name, Labels labels) {
  ledger_.set_namespace(name, std::move(labels));
  has_changed_ = true;
}

void ClusterTracker::on_policy_changed() {
  has_changed_ = true;
  ++policy_revision_;
}

void ClusterTracker::expire(Time now) {
  topologies_.prune();
  risky_nodes_.expire(now);
}

void ClusterTracker::clear_changes() {
  has_changed_ = false;
  edited_nodes_.clear();
}

std::map<std::string, double> ClusterTracker::total_capacity() const {
  std::map<std::string, double> capacity;
  for (NodeId node = 0; node < ledger_.node_limit(); ++node) {
    const Node& spec = ledger_.node(node);
    for (const Resources* offered : {&spec.allocatable, &spec.devices->unlisted}) {
      for (const auto& [resource, amount] : *offered)
        capacity[resource] += static_cast<double>(amount);
    }
  }
  return capacity;
}

}  // namespace muster::engine
