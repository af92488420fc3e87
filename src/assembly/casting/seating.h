#pragma once

#include <string>
#include <utility>
#include <vector>

#include "assembly/casting/cast.h"

namespace muster::assembly {

// Which pod has which position in one role, and for which positions a pod is still to come.
class Seating {
 public:
  // `live` is in order of claim. A position in `done` is left out unless a pod has come for it
  // again.
  Seating(const dialects::Role& role, const Records& live, const dialects::IndexSet& done);

  // Gives up empty seats, the last first, until no more than this many seats are left.
  void trim_to(int members);

  int present() const;
  int positions() const { return static_cast<int>(holders_.size()); }

  struct Seat {
    int position = 0;
    PodRecord* holder = nullptr;
  };

  std::vector<Seat> seats;  // in order of position
  Records extras;           // for which their replica has no position left
  std::vector<std::pair<PodRecord*, std::string>> misfits;  // with what is wrong

 private:
  void seat_by_label(const Records& live);
  void seat_as_they_come(const Records& live, const dialects::IndexSet& done);
  void list_seats(const dialects::IndexSet& done);
  PodRecord*& holder_of(int64_t position);
  void refuse(PodRecord* record, const std::string& label);

  const dialects::Role& role_;
  Records holders_;  // by position
};

// The positions that the pod's labels leave it; nothing if they make no sense.
std::optional<Seats> seats_by_label(const dialects::Role& role, const dialects::Pod& pod);

}  // namespace muster::assembly
