#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include "engine/placement/domain_capacity.h"
#include "engine/topology/topology_forest.h"
#include "model/workload.h"

namespace muster::engine {

// Returns the node that a member has already, or kNone if the member is to be placed.
using NodeOfMember = absl::FunctionRef<NodeId(const Member&)>;

// A member that is to be placed.
struct PodToPlace {
  const Member* member = nullptr;
  uint32_t group = 0;
  absl::InlinedVector<uint32_t, 4> same_domains = {};
};

// A constraint that some pods share one domain of `level`. It comes from a required level or a
// slice.
struct SameDomain {
  int level = 0;
  uint32_t group = 0;
  int32_t pod_count = 0;
  DomainId pin = kNone;  // the domain, if placed members have fixed it
};

// A Group of the workload. Its pods and those of its descendants are one range of
// `PlacementRequest::pods`.
struct GroupToPlace {
  const Group* spec = nullptr;
  uint32_t index = 0;
  uint32_t first_pod = 0;
  int32_t pod_count = 0;
  std::vector<uint32_t> children = {};  // only those with pods to place, largest first
  uint32_t same_domain = kNone;
  std::vector<SliceRule> slices = {};
  bool needs_labels = false;
  bool prefers_labels = false;
  // All pods to place have the same shape.
  bool one_shape = true;
  // No slice is partly placed.
  bool whole_slices = true;

  bool is_pod_set() const { return children.empty(); }
  bool has_exclusive_slices() const {
    return std::ranges::any_of(slices, &SliceRule::is_exclusive);
  }
};

// A workload's unplaced members, with its topology requests resolved to the levels of one tree.
// Groups, pods and constraints refer to each other by index.
struct PlacementRequest {
  const TopologyTree* tree = nullptr;
  // How many trees have the requested levels.
  size_t choices = 1;
  absl::InlinedVector<GroupToPlace, 1> groups = {};  // the root first
  absl::InlinedVector<PodToPlace, 1> pods = {};
  std::vector<SameDomain> same_domains = {};
  // The leaves of the placed members and of the anchors.
  std::vector<DomainId> placed = {};
  std::optional<Blocker> invalid = {};

  // Takes the first `max_pods` unplaced members of the pod sets that use this Topology. The forest
  // must be up to date. If several trees have the requested levels, `choice` selects one.
  static PlacementRequest read(const Workload& workload, const std::string& topology,
                               NodeOfMember node_of, const Ledger& ledger, TopologyForest& forest,
                               size_t max_pods, size_t choice = 0);

  const GroupToPlace& largest_pod_set(const GroupToPlace& group) const {
    const GroupToPlace* largest = &group;
    while (!largest->is_pod_set()) largest = &groups[largest->children[0]];
    return *largest;
  }

  // The required levels that apply to the whole pod set, from itself or an enclosing group, as
  // indexes into `same_domains`.
  std::span<const uint32_t> same_domains_of(const GroupToPlace& pod_set) const {
    const auto& indexes = pods[pod_set.first_pod].same_domains;
    return std::span(indexes).first(indexes.size() - pod_set.slices.size());
  }

  // The narrowest of those, or null.
  const SameDomain* narrowest_same_domain(const GroupToPlace& pod_set) const {
    const SameDomain* narrowest = nullptr;
    for (const uint32_t index : same_domains_of(pod_set)) {
      if (!narrowest || same_domains[index].level > narrowest->level)
        narrowest = &same_domains[index];
    }
    return narrowest;
  }

  int required_level(const GroupToPlace& group) const {
    return group.same_domain == kNone ? -1 : same_domains[group.same_domain].level;
  }
};

}  // namespace muster::engine
