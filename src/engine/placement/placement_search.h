#pragma once

#include <optional>

#include "engine/placement/backtracking_placer.h"
#include "engine/placement/placement_attempt.h"

namespace muster::engine {

// Finds the cheapest nodes for a request. At each level, from single nodes out to the widest level
// allowed, the search
//
//   1. lists the domains whose counts say that the group may fit, most promising first;
//   2. checks each by filling it, which is exact;
//   3. compares the results by PlacementCost, until no remaining candidate can do better.
//
// A group of groups is filled by running the same search for each child inside the domain.
class PlacementSearch {
 public:
  PlacementSearch(PlacementAttempt& attempt, bool explains)
      : attempt_(attempt),
        request_(attempt.request()),
        tree_(attempt.tree()),
        backtracking_(attempt, explains) {}

  std::optional<Proposal> run();
  BacktrackingPlacer& backtracking() { return backtracking_; }

 private:
  std::optional<Proposal> place(const GroupToPlace& group, DomainId scope);
  std::optional<Proposal> place_at_level(const GroupToPlace& group, DomainId scope, int level,
                                         bool is_widest);
  std::optional<Proposal> scatter(const GroupToPlace& pod_set);

  std::optional<Proposal> fill(const GroupToPlace& group, DomainId domain);
  std::optional<Proposal> fill_by_count(const GroupToPlace& pod_set, DomainId domain);
  std::optional<Proposal> fill_in_order(const GroupToPlace& group, DomainId domain,
                                        std::span<const uint32_t> children);
  std::vector<uint32_t> scarcest_first(const GroupToPlace& group, DomainId domain);
  std::optional<Proposal> fill_as_one(const GroupToPlace& group, DomainId domain);
  bool may_hold(const GroupToPlace& group, DomainId domain);
  bool meets_bound(const GroupToPlace& group, DomainId domain, const Proposal& proposal);

  int64_t least_penalty(const GroupToPlace& group, DomainId scope);
  bool counting_is_exact(const GroupToPlace& group) const;

  PlacementAttempt& attempt_;
  const PlacementRequest& request_;
  const TopologyTree& tree_;
  BacktrackingPlacer backtracking_;
};

}  // namespace muster::engine
