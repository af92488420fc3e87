#pragma once

#include <cstdint>
#include <map>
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

// Finds the head of that list for the whole cluster and a gang with no placed member, without
// reading every domain: each domain remembers its best candidate until a node below it changes.
class BestDomainCache {
 public:
  // Returns kNone if no domain has room. `capacity` must be refreshed, and be the same object on
  // every call.
  DomainId best(const DomainCapacity& capacity, int level, int32_t need);

 private:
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
