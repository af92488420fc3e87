#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "engine/fit/inter_pod_fit.h"
#include "engine/placement/domain_capacity_cache.h"
#include "engine/placement/placement_cost.h"
#include "engine/placement/placement_request.h"
#include "engine/placement/share_packer.h"

namespace muster::engine {

// What placement keeps between attempts.
struct PlacementCaches {
  Ledger& ledger;
  TopologyForest& forest;
  DomainCapacityCache capacities;
  LabelDomainCache labels = {};
};

// Nodes that an attempt leaves out, or for last, in the hope of doing without them.
struct AvoidedNodes {
  std::span<const std::string> names = {};
  bool unlabelled_nodes = false;
  std::span<const uint8_t> ranks = {};  // by node: the higher, the later it is used
};

// A node for each seat of one part.
struct Proposal {
  absl::InlinedVector<DomainId, 2> leaves = {};
  PlacementCost cost = {};
};

// One try at a request. Seats are put on nodes in a transaction, so that every later check sees
// them, and the ledger is as it was when the attempt ends.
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
  }  // null if no term concerns any seat

  // Up to date. It is exact for a countable pod set with no peers, and an upper bound otherwise.
  RankedCapacity& capacity(const GroupToPlace& pod_set);
  // Whether its seats are interchangeable, so that choosing nodes is a matter of counting.
  bool countable(const GroupToPlace& pod_set) const { return sets_[pod_set.index].countable; }
  // The most seats that affinity would let into one of the domains that `capacity` leaves out.
  int32_t max_together() const { return max_together_; }
  DomainId pin(uint32_t same_domain) const { return pins_[same_domain].domain; }

  const NodeFit& fit(uint32_t pod);
  bool allows(uint32_t pod, DomainId leaf);
  std::optional<Obstacle> obstacle(uint32_t pod, DomainId leaf);
  int32_t penalty(uint32_t pod, DomainId leaf) const;

  void put(uint32_t pod, DomainId leaf);
  void put(const GroupToPlace& group, const Proposal& proposal);
  size_t mark() const { return next_actions_.size(); }
  void undo_to(size_t mark);
  // Undoes the moves since `mark`, which placed every seat of the part, and returns them.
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

  PodSetState prepare_pod_set(const GroupToPlace& group, const AvoidedNodes& avoided);
  DomainCapacity::Overlay inter_pod_overlay(const GroupToPlace& group,
                                            const DomainCapacity& capacity);
  const PodProfile& profile(uint32_t pod) const { return *request_.pods[pod].node_entry->profile; }
  PlacementCost undo_last();

  PlacementCaches& caches_;
  const PlacementRequest& request_;
  Transaction transaction_;
  std::unique_ptr<InterPodFit> inter_pod_fit_;
  std::unique_ptr<SharePacker> packer_;       // null unless the seats want unlike shares
  absl::InlinedVector<PodSetState, 1> sets_;  // by part
  std::map<const PodShape*, NodeFit> fits_;
  UsedDomains used_domains_;
  std::vector<Pin> pins_;
  std::vector<Move> next_actions_;
  int32_t max_together_ = 0;
  int64_t steps_ = 0;
};

}  // namespace muster::engine
