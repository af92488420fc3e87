#pragma once

#include <string>
#include <utility>
#include <vector>

#include "assembly/casting/cast.h"

namespace muster::assembly {

// Which pod has which place in one role.
class Seating {
 public:
  // `live` is in order of claim. A place in `done` is left empty unless a pod has come for it
  // again.
  Seating(const dialects::Role& role, const Records& live, int places,
          const dialects::IndexSet& done);

  // Gives up empty places first, and then those of pods that have no node.
  void trim_to(int members);

  int present() const;
  int vacant() const { return static_cast<int>(seats.size()) - present(); }

  struct Seat {
    int position = 0;
    PodRecord* holder = nullptr;
  };

  std::vector<Seat> seats;  // in order of position
  Records extras;
  std::vector<std::pair<PodRecord*, std::string>> misfits;  // with what is wrong

 private:
  void seat_by_label(const Records& live);
  void seat_as_they_come(const Records& live, const dialects::IndexSet& done);
  void refuse(PodRecord* record, const std::string& label);

  const dialects::Role& role_;
  Records holders_;  // by position
};

}  // namespace muster::assembly
