#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "engine/placement/capacity_need.h"
#include "engine/placement/placement_attempt.h"
#include "engine/refusal.h"

namespace muster::engine {

// The node and devices that were chosen for one member.
struct Assignment {
  const Member* member;
  NodeId node;
  DeviceAllocations allocations = {};
};

// The Placer's answer. A refusal has no assignments.
struct Placement {
  absl::InlinedVector<Assignment, 1> assignments = {};
  // The counts of other pods on which the result depended.
  std::vector<std::shared_ptr<const PodCounts>> pod_counts = {};
  int64_t steps = 0;
  bool is_remote = false;  // the workload runs in another cluster, and needs no node

  bool found() const { return is_remote || !assignments.empty(); }
};

// The only placement routine. It leaves the ledger unchanged. To ask about a different state of the
// cluster, change the ledger in a Transaction first.
class Placer {
 public:
  Placer(Ledger& ledger, TopologyForest& forest, const Scorer& scorer)
      : caches_{ledger, forest, DomainCapacityCache(ledger, forest, scorer)} {}

  // Finds nodes for all unplaced members or for none; there must be at least one such member. A
  // workload with a `Group::minimum` gets as many as fit. `why`, if given, receives the reason for
  // a refusal.
  Placement place(const Workload& workload, NodeOfMember node_of, Refusal* why = nullptr,
                  const NodeRanks* ranks = nullptr);

  // A need of one pod set that the cluster does not meet, if that is why the workload does not fit.
  std::optional<CapacityNeed> unmet_need(const Workload& workload, NodeOfMember node_of);
  bool meets(const CapacityNeed& need);

  FragmentationModel& fragmentation_model() { return caches_.capacities.fragmentation_model(); }
  std::shared_ptr<const Eligibility> eligibility(const NodeRules& rules) {
    return caches_.capacities.eligibility(rules);
  }
  LabelDomainCache& label_domains() { return caches_.labels; }
  // The request that `place` would try first. It is valid until a node or a Topology changes.
  PlacementRequest read(const Workload& workload, NodeOfMember node_of);

 private:
  struct Query {
    const Workload& workload;
    NodeOfMember node_of;
    const NodeRanks* ranks;
    const std::string& topology;  // only the pod sets of this Topology are placed
  };

  Placement place_in_turn(const Query& query, std::span<const std::string* const> topologies,
                          Refusal* why);
  Placement place_in_topology(const Query& query, Refusal* why);
  // Returns how many trees there are to choose from.
  size_t place_in_tree(const Query& query, size_t choice, Placement& placement, Refusal* why);
  // After a failure, returns how many pods are worth trying next.
  int try_request(const PlacementRequest& request, const AvoidedNodes& avoided,
                  Placement& placement, Refusal* why);

  PlacementCaches caches_;
};

}  // namespace muster::engine
