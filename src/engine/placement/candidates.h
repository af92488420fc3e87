#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "engine/placement/cost.h"
#include "engine/placement/room.h"

namespace muster::engine {

// A domain that may hold a whole pod set, and what that costs at best.
struct Candidate {
  DomainId domain = kNone;
  Cost bound = {};
};

// Every domain of `level` in `scope` that has room for `need` pods: the lowest bound first, and
// among equal bounds the best score.
std::vector<Candidate> list_candidates(const Room& room, const Footing& footing, DomainId scope,
                                       int level, int32_t need);

// The head of that list for the whole cluster and a gang with no footing, found without reading the
// cluster: each domain remembers its best candidate until a node below it changes.
class Ranking {
 public:
  // The room must be refreshed, and the same on every call. kNone if nothing has room.
  DomainId best(const Room& room, int level, int32_t need);

 private:
  struct Memo {
    uint64_t stamp = 0;
    DomainId best = kNone;
  };

  struct Contest {
    int32_t need = 0;
    DomainRange entrants = {};
    std::vector<Memo> memos = {};   // by domain; nodes need none
    std::vector<Cost> bounds = {};  // by entrant; nodes need none
  };

  static DomainId winner(const Room& room, Contest& contest, DomainId domain);
  static bool beats(const Room& room, const Contest& contest, DomainId left, DomainId right);

  std::map<std::pair<int, int32_t>, Contest> contests_;
};

}  // namespace muster::engine
