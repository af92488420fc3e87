#pragma once

#include <map>
#include <string>

namespace muster::cache {

// Turns a position within a role or a group into a rank within the workload. Holds go by rank, so a
// role that grows gets new ranks at the end, and moves those of no other.
class RankRanges {
 public:
  // Gives ranks to this many positions of the section, from 0 on.
  void cover(const std::string& role, int positions) {
    Ranges& own = roles_[role];
    if (positions <= own.positions) return;
    const int offset = next_rank_ - own.positions;
    if (own.offsets.empty() || own.offsets.rbegin()->second != offset)
      own.offsets[own.positions] = offset;
    own.positions = positions;
    next_rank_ = offset + positions;
  }

  // What to add to a position that is covered.
  int offset(const std::string& role, int position) const {
    return std::prev(roles_.at(role).offsets.upper_bound(position))->second;
  }

 private:
  struct Ranges {
    std::map<int, int> offsets = {};  // by the first position that has each
    int positions = 0;
  };

  std::map<std::string, Ranges> roles_;
  int next_rank_ = 0;
};

}  // namespace muster::cache
