#pragma once

#include <string>
#include <utility>
#include <vector>

#include "scheduler/cache/gangs/gang_split.h"

namespace muster::cache {

// Which pod has which position in one role, and for which positions a pod is still to come.
class RankAssignment {
 public:
  // `live` is in order of claim. A position in `done` is left out unless a pod has come for it
  // again.
  RankAssignment(const dialects::Role& role, const PodRecords& live,
                 const dialects::IndexSet& done);

  // Gives up empty seats, the last first, until no more than this many seats are left.
  void trim_to(int members);

  int present() const;
  int positions() const { return static_cast<int>(holders_.size()); }

  struct Place {
    int position = 0;
    PodRecord* holder = nullptr;
  };

  std::vector<Place> places;  // in order of position
  PodRecords surplus;         // for which their replica has no position left
  std::vector<std::pair<PodRecord*, std::string>> invalid;  // with what is wrong

 private:
  void assign_by_label(const PodRecords& live);
  void assign_in_order(const PodRecords& live, const dialects::IndexSet& done);
  void list_places(const dialects::IndexSet& done);
  PodRecord*& holder_of(int64_t position);
  void refuse(PodRecord* record, const std::string& label);

  const dialects::Role& role_;
  PodRecords holders_;  // by position
};

// The positions that the pod's labels leave it; nothing if they make no sense.
std::optional<PositionRange> positions_by_label(const dialects::Role& role,
                                                const dialects::Pod& pod);

}  // namespace muster::cache
