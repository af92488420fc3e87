#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "engine/placement/placement_attempt.h"
#include "engine/refusal.h"

namespace muster::engine {

struct Assignment {
  const Member* node_entry;
  NodeId node;
  DeviceAllocations allocations = {};
};

struct Placement {
  absl::InlinedVector<Assignment, 1> assignments = {};
  // The counts of other pods that the answer rested on.
  std::vector<std::shared_ptr<const PodCounts>> pod_counts = {};
  int64_t steps = 0;
  bool is_remote = false;  // it takes no node here

  bool found() const { return is_remote || !assignments.empty(); }
};

// The one placement routine. It only answers: the ledger is left as it was found. To ask about
// another state of the cluster, change the ledger in a Transaction first.
class Placer {
 public:
  Placer(Ledger& ledger, TopologyForest& forest, const Scorer& scorer)
      : caches_{ledger, forest, DomainCapacityCache(ledger, forest, scorer)} {}

  // Nodes for all unplaced members, of which there must be some, or for none. A workload with a
  // minimum gets as many as fit. When given, `why` receives the reason for a refusal.
  // Of nodes that its pods like equally, it takes those of the lowest rank.
  Placement place(const Workload& workload, NodeOfMember node_of, Refusal* why = nullptr,
                  std::span<const uint8_t> ranks = {});

  FragmentationModel& fragmentation_model() { return caches_.capacities.fragmentation_model(); }
  LabelDomainCache& label_domains() { return caches_.labels; }
  // What `place` would look for first. It lasts until a node or a Topology changes.
  PlacementRequest read(const Workload& workload, NodeOfMember node_of);

 private:
  struct Query {
    const Workload& workload;
    NodeOfMember node_of;
    std::span<const uint8_t> ranks;
    const std::string& topology;  // only the pod sets that have it are placed
  };

  Placement place_in_turn(const Query& query, std::span<const std::string* const> topologies,
                          Refusal* why);
  Placement place_in_topology(const Query& query, Refusal* why);
  // Returns how many trees there are to choose from.
  size_t place_in_tree(const Query& query, size_t choice, Placement& placement, Refusal* why);
  // Returns how many seats are worth trying next.
  int try_request(const PlacementRequest& request, const AvoidedNodes& avoided,
                  Placement& placement, Refusal* why);

  PlacementCaches caches_;
};

}  // namespace muster::engine
