#pragma once

#include <map>
#include <string>

namespace muster::cache {

// Maps a position within a role or a group to a rank within the workload. The engine's holds are
// keyed by rank, so a role that grows gets further ranks at the end and no other role's ranks move.
class RankRanges {
 public:
  // Makes sure that the role's positions from 0 to `positions` - 1 have ranks.
  void cover(const std::string& role, int positions) {
    Ranges& own = roles_[role];
    if (positions <= own.positions) return;
    const int offset = next_rank_ - own.positions;
    if (own.offsets.empty() || own.offsets.rbegin()->second != offset)
      own.offsets[own.positions] = offset;
    own.positions = positions;
    next_rank_ = offset + positions;
  }

  // The rank of a covered position, minus that position.
  int offset(const std::string& role, int position) const {
    return std::prev(roles_.at(role).offsets.upper_bound(position))->second;
  }

 private:
  struct Ranges {
    std::map<int, int> offsets = {};  // by the first position to which each offset applies
    int positions = 0;
  };

  std::map<std::string, Ranges> roles_;
  int next_rank_ = 0;
};

}  // namespace muster::cache
