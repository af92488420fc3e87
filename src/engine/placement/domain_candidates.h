#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "engine/placement/domain_capacity.h"
#include "engine/placement/placement_cost.h"

namespace muster::engine {

// A domain that may hold a whole pod set, with a lower bound on the cost of that.
struct DomainCandidate {
  DomainId domain = kNone;
  PlacementCost bound = {};
};

// Every domain of `level` in `scope` that has room for `need` pods: the lowest bound first, and
// among equal bounds the best score.
std::vector<DomainCandidate> list_candidates(const DomainCapacity& capacity,
                                             const UsedDomains& used_domains, DomainId scope,
                                             int level, int32_t need);

// What one attempt adds to the penalty of a node, for a lone pod.
struct NodeSurcharge {
  int64_t penalty = 0;
  int32_t rank = 0;  // see NodeRanks
  auto operator<=>(const NodeSurcharge&) const = default;
};

struct NodeSurcharges {
  absl::FunctionRef<std::optional<NodeSurcharge>(NodeId)> of;  // nothing for a forbidden node
  NodeSurcharge least;  // no node's is lower, apart from the exceptions'
  std::span<const NodeId> exceptions;
};

// Finds the head of that list for the whole cluster and a gang with no placed member, without
// reading every domain: each domain remembers its best candidate until a node below it changes.
class BestDomainCache {
 public:
  // Returns kNone if no domain has room. `capacity` must be refreshed, and be the same object on
  // every call.
  DomainId best(const DomainCapacity& capacity, int level, int32_t need);
  // The best node for one pod, with surcharges. The search skips every domain whose best node could
  // not win even with the least surcharge, so it usually asks about a few nodes.
  DomainId best_node(const DomainCapacity& capacity, const NodeSurcharges& surcharges,
                     int64_t& steps);

 private:
  class NodeSearch;

  struct Memo {
    uint64_t stamp = 0;
    DomainId best = kNone;
  };

  struct Query {
    int32_t need = 0;
    DomainRange domains = {};
    std::vector<Memo> memos = {};            // by domain, except nodes
    std::vector<PlacementCost> bounds = {};  // for each of `domains`, unless they are nodes
  };

  static DomainId best_below(const DomainCapacity& capacity, Query& query, DomainId domain);
  static bool beats(const DomainCapacity& capacity, const Query& query, DomainId left,
                    DomainId right);

  std::map<std::pair<int, int32_t>, Query> queries_;
};

}  // namespace muster::engine
