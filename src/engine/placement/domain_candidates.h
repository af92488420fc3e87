#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "engine/placement/domain_capacity.h"
#include "engine/placement/placement_cost.h"

namespace muster::engine {

// A domain that may hold a whole pod set, and what that costs at best.
struct DomainCandidate {
  DomainId domain = kNone;
  PlacementCost bound = {};
};

// Every domain of `level` in `scope` that has room for `need` pods: the lowest bound first, and
// among equal bounds the best score.
std::vector<DomainCandidate> list_candidates(const DomainCapacity& capacity,
                                             const UsedDomains& used_domains, DomainId scope,
                                             int level, int32_t need);

// The head of that list for the whole cluster and a gang with no footing, found without reading the
// cluster: each domain remembers its best candidate until a node below it changes.
class BestDomainCache {
 public:
  // The room must be refreshed, and the same on every call. kNone if nothing has room.
  DomainId best(const DomainCapacity& capacity, int level, int32_t need);

 private:
  struct Memo {
    uint64_t stamp = 0;
    DomainId best = kNone;
  };

  struct Query {
    int32_t need = 0;
    DomainRange domains = {};
    std::vector<Memo> memos = {};            // by domain; nodes need none
    std::vector<PlacementCost> bounds = {};  // by entrant; nodes need none
  };

  static DomainId best_below(const DomainCapacity& capacity, Query& query, DomainId domain);
  static bool beats(const DomainCapacity& capacity, const Query& query, DomainId left,
                    DomainId right);

  std::map<std::pair<int, int32_t>, Query> queries_;
};

}  // namespace muster::engine
