#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/ledger/ledger.h"
#include "engine/ledger/node_set.h"
#include "engine/ledger/risky_nodes.h"
#include "engine/topology/topology_forest.h"

namespace muster::engine {

// Records the changes that may affect any workload: to nodes, topologies, namespaces, queues and
// policies. It owns the topologies and the list of risky nodes.
class ClusterTracker {
 public:
  explicit ClusterTracker(Ledger& ledger) : ledger_(ledger) {}

  // Both return the node, or kNone if nothing changed.
  NodeId set_node(Node node);
  NodeId remove_node(const std::string& name);
  void set_topology(Topology topology) { has_changed_ |= topologies_.set(std::move(topology)); }
  void remove_topology(const std::string& name) { has_changed_ |= topologies_.remove(name); }
  void set_namespace(const std::string& name, Labels labels);
  void on_queues_changed() { has_changed_ = true; }
  // For a change of node verdicts or of the brake, after which more may fit than before.
  void on_policy_changed();

  // Drops unused topology trees, and trusts the repaired nodes whose probation has ended.
  void expire(Time now);

  // Both are about the time since `clear_changes`.
  bool has_changed() const { return has_changed_; }
  const NodeSet& edited_nodes() const { return edited_nodes_; }
  void clear_changes();

  // Goes up with each change to a node or a policy.
  uint64_t revision() const { return ledger_.revision() + policy_revision_; }
  // What all nodes offer together, by resource.
  std::map<std::string, double> total_capacity() const;
  TopologyForest& topologies() { return topologies_; }
  const TopologyForest& topologies() const { return topologies_; }
  const RiskyNodes& risky_nodes() const { return risky_nodes_; }

 private:
  NodeId record_change(NodeId node);

  Ledger& ledger_;
  TopologyForest topologies_;
  RiskyNodes risky_nodes_;
  NodeSet edited_nodes_;
  uint64_t policy_revision_ = 0;
  bool has_changed_ = false;
};

}  // namespace muster::engine
