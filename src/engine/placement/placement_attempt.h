#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "engine/fit/inter_pod_fit.h"
#include "engine/ledger/transaction.h"
#include "engine/placement/domain_capacity_cache.h"
#include "engine/placement/placement_cost.h"
#include "engine/placement/placement_request.h"
#include "engine/placement/share_packer.h"

namespace muster::engine {

// The cluster, and the caches of it that placement keeps between attempts.
struct PlacementCaches {
  Ledger& ledger;
  TopologyForest& forest;
  DomainCapacityCache capacities;
  LabelDomainCache labels = {};
};

// Nodes that an attempt excludes or uses last, in the hope of doing without them.
struct AvoidedNodes {
  std::span<const std::string> names = {};
  bool unlabelled_nodes = false;
  const NodeRanks* ranks = nullptr;
};

// A node for each pod of one group.
struct Proposal {
  absl::InlinedVector<DomainId, 2> leaves = {};
  PlacementCost cost = {};
};

// One try at a PlacementRequest. Pods are put on nodes in a transaction, so every later check sees
// them, and the ledger is restored when the attempt ends. A `pod` argument is an index into
// `PlacementRequest::pods`.
class PlacementAttempt {
 public:
  PlacementAttempt(PlacementCaches& caches, const PlacementRequest& request,
                   const AvoidedNodes& avoided);

  const Ledger& ledger() const { return caches_.ledger; }
  const PlacementRequest& request() const { return request_; }
  const TopologyTree& tree() const { return *request_.tree; }
  const UsedDomains& used_domains() const { return used_domains_; }
  const InterPodFit* inter_pod_fit() const {
    return inter_pod_fit_.get();
  }  // null if no inter-pod term concerns any of the pods

  // Whether the request is for one pod with inter-pod terms or avoided nodes, and no placed member.
  // Counting what those leave of every node would cost far more than finding one node, so the
  // capacity ignores them until `count_exactly` is called.
  bool has_surcharges() const { return has_surcharges_; }
  // The best node for that pod, or kNone.
  DomainId best_node();
  void count_exactly();

  // The pod set's current capacity in every domain. It is exact for a countable pod set with no
  // inter-pod terms, and an upper bound otherwise.
  const DomainCapacity& capacity(const GroupToPlace& pod_set) {
    return ranked_capacity(pod_set).capacity;
  }
  // The same, with the cache of its best domains.
  RankedCapacity& ranked_capacity(const GroupToPlace& pod_set);
  // Whether the pod set's pods are interchangeable, so that nodes can be chosen by counting.
  bool countable(const GroupToPlace& pod_set) const { return sets_[pod_set.index].countable; }
  // The most pods that affinity would let into any one of the domains that `capacity` excludes.
  int32_t max_together() const { return max_together_; }
  // The domain to which placed pods have pinned a SameDomain constraint, or kNone.
  DomainId pin(uint32_t same_domain) const { return pins_[same_domain].domain; }

  const NodeFit& fit(uint32_t pod);
  bool allows(uint32_t pod, DomainId leaf);
  std::optional<Obstacle> obstacle(uint32_t pod, DomainId leaf);
  int32_t penalty(uint32_t pod, DomainId leaf) const;

  void put(uint32_t pod, DomainId leaf);
  void put(const GroupToPlace& group, const Proposal& proposal);
  // A position in the list of moves, for `undo_to` and `take_back`.
  size_t mark() const { return moves_.size(); }
  void undo_to(size_t mark);
  // Undoes the moves since `mark`, which must have placed every pod of the group, and returns them
  // as a proposal.
  Proposal take_back(const GroupToPlace& group, size_t mark);

  int64_t& steps() { return steps_; }

 private:
  struct PodSetState {
    std::shared_ptr<RankedCapacity> capacity;
    bool countable = false;
  };
  struct Pin {
    DomainId domain = kNone;
    int32_t pods = 0;
  };
  struct Move {
    uint32_t pod;
    DomainId leaf;
    int32_t penalty;
  };

  PodSetState prepare_pod_set(const GroupToPlace& group);
  DomainCapacity::Overlay inter_pod_overlay(const GroupToPlace& group,
                                            const DomainCapacity& capacity);
  const PodProfile& profile(uint32_t pod) const { return *request_.pods[pod].member->profile; }
  PlacementCost undo_last();

  PlacementCaches& caches_;
  const PlacementRequest& request_;
  const AvoidedNodes avoided_;
  Transaction transaction_;
  std::unique_ptr<InterPodFit> inter_pod_fit_;
  // Null unless the pods ask for GPU shares of different sizes.
  std::unique_ptr<SharePacker> packer_;
  absl::InlinedVector<PodSetState, 1> sets_;  // by group
  std::map<const PodShape*, NodeFit> fits_;
  UsedDomains used_domains_;
  std::vector<Pin> pins_;
  std::vector<Move> moves_;
  int32_t max_together_ = 0;
  bool has_surcharges_ = false;
  int64_t steps_ = 0;
};

}  // namespace muster::engine
