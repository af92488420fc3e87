#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "engine/placement/candidates.h"
#include "engine/placement/room.h"
#include "engine/topology/forest.h"

namespace muster::engine {

struct RankedRoom {
  Room room;
  Ranking ranking = {};
};

// The rooms of the shapes that were placed most recently.
class RoomCache {
 public:
  RoomCache(const Ledger& ledger, const Forest& forest, const Scorer& scorer)
      : ledger_(ledger), forest_(forest), scorer_(scorer), mix_(scorer.reads_mix) {}

  Mix& mix() { return mix_; }

  // The forest must be up to date. Neither result has been refreshed.
  std::shared_ptr<RankedRoom> shared(Room::Spec spec);
  std::shared_ptr<RankedRoom> for_one_attempt(Room::Spec spec, Room::Overlay overlay);
  // All that has gone into counting new rooms. Callers pay for it, so a cold cache shortens
  // searches.
  int64_t steps() const { return steps_; }

 private:
  struct Entry {
    std::shared_ptr<RankedRoom> room;
    uint64_t last_use = 0;
    bool is_reused = false;
  };

  void make_space();

  const Ledger& ledger_;
  const Forest& forest_;
  const Scorer& scorer_;
  Mix mix_;
  std::tuple<uint64_t, uint64_t, uint64_t> layout_;
  uint64_t uses_ = 0;
  int64_t steps_ = 0;
  std::map<Room::Spec, Entry> rooms_;
  std::map<NodeRules, std::shared_ptr<Eligibility>> eligibilities_;
};

}  // namespace muster::engine
