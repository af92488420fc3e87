#pragma once

#include <string>
#include <utility>
#include <vector>

#include "scheduler/cache/gangs/gang_split.h"

namespace muster::cache {

// Which pod has which position in one role, and which positions still wait for a pod.
class RankAssignment {
 public:
  // Earlier pods in `live` win a contested position. A position in `done` is left out unless
  // another pod has come for it.
  RankAssignment(const dialects::Role& role, const PodRecords& live,
                 const dialects::IndexSet& done);

  // Drops empty places, the last first, until at most `members` places are left.
  void trim_to(int members);

  // The number of places that have a pod.
  int present() const;
  int positions() const { return static_cast<int>(holders_.size()); }

  struct Place {
    int position = 0;
    PodRecord* holder = nullptr;
  };

  std::vector<Place> places;  // in order of position
  PodRecords surplus;         // pods whose replica has no position left
  std::vector<std::pair<PodRecord*, std::string>> invalid;  // pods with bad labels, and the errors

 private:
  void assign_by_label(const PodRecords& live);
  void assign_in_order(const PodRecords& live, const dialects::IndexSet& done);
  void list_places(const dialects::IndexSet& done);
  PodRecord*& holder_of(int64_t position);
  void refuse(PodRecord* record, const std::string& label);

  const dialects::Role& role_;
  PodRecords holders_;  // by position
};

// The positions that the pod's labels allow. Nothing if the labels are invalid.
std::optional<PositionRange> positions_by_label(const dialects::Role& role,
                                                const dialects::Pod& pod);

}  // namespace muster::cache
