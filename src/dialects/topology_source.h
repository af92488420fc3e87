#pragma once

#include <memory>
#include <optional>

#include "model/node.h"
#include "model/workload.h"

namespace muster::dialects {

struct Object;

// A network that an API describes with objects of its own, and not with node labels. The engine
// knows only labels, so the source derives them, together with the Topology that lists them.
class TopologySource {
 public:
  enum class Change {
    None,
    Members,  // nodes must be labelled again
    Tiers,    // and workloads must be resolved again too
  };

  TopologySource() = default;
  TopologySource(const TopologySource&) = delete;
  TopologySource& operator=(const TopologySource&) = delete;
  virtual ~TopologySource() = default;

  // Stores or removes an object, and ignores the kinds of other APIs.
  virtual void set(const Object& object, bool exists) = 0;
  // Applies the objects that were set since the last call.
  virtual Change recompute() = 0;

  // Has no levels if the API describes no network.
  virtual Topology topology() const = 0;
  // Adds the node's labels for the Topology. Adds none while `recompute` is due.
  virtual void label(Node& node) const = 0;
  virtual void unlabel(Node& node) const = 0;
  // Replaces each tier that the workload's topology requests name with a level of the Topology.
  // Returns a blocker if a request can never be met.
  virtual std::optional<Blocker> resolve(Workload& workload) const = 0;
};

// Volcano's HyperNodes are the only such API, so this is defined in volcano/hyper_node_tree.cpp.
std::unique_ptr<TopologySource> make_topology_source();

}  // namespace muster::dialects
