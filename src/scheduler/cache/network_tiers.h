#pragma once

#include <memory>

#include "dialects/topology_source.h"
#include "engine/engine.h"

namespace muster::cache {

// Keeps the engine's nodes and topologies in step with a network that objects describe, and not
// node labels.
class NetworkTiers {
 public:
  explicit NetworkTiers(engine::Engine& engine) : engine_(engine) {}

  // Ignores the kinds that do not describe the network.
  void set(const dialects::Object& object, bool exists) { source_->set(object, exists); }
  // If the network has changed, labels the engine's nodes again and gives it the Topology. Returns
  // whether the tiers have changed, in which case workloads must be resolved again.
  bool recompute();

  // Adds the labels of the node's tiers.
  void label(Node& node) const { source_->label(node); }
  // Replaces each tier that the workload names with a topology level, or blocks the workload.
  void resolve(Workload& workload) const;

 private:
  engine::Engine& engine_;
  std::unique_ptr<dialects::TopologySource> source_ = dialects::make_topology_source();
};

}  // namespace muster::cache
