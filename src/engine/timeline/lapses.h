#pragma once

#include <map>
#include <optional>
#include <utility>

#include <absl/container/flat_hash_set.h>

#include "engine/scene.h"
#include "engine/timeline/reservation.h"

namespace muster::engine {

using PodSet = absl::flat_hash_set<PodId, SerialHash>;

// Decides when a reservation has waited in vain, and remembers for what. Work with no known end may
// take days or stay for ever, and the only sign is how long other work has taken.
class Lapses {
 public:
  explicit Lapses(const Scene& scene) : scene_(scene) {}

  void note_gains(Reservation& reservation, Time now) const;
  Time lapses_at(const Reservation& reservation) const;
  // Returns whether it lapses now, or else gives it more time if it has earned that.
  bool review(Reservation& reservation, Time now);

  // Nothing if no reservation of this workload has lapsed.
  std::optional<Time> paused_until(WorkloadId id) const;
  // After a lapse no open-ended reservation is made for a while, or gangs that wait in vain would
  // take turns at keeping the same nodes idle.
  bool is_resting(Time now) const { return now < resting_until_; }
  // The pods that have outlasted a reservation of this workload.
  const PodSet& outlasting(WorkloadId id) const;
  // Of the first of its reservations that lapsed; kNever if none has.
  Time first_made(WorkloadId id) const;
  // Ends the pause of those that this pod outlasted, and returns whether there were any.
  bool note_departure(PodId pod);
  void forget(WorkloadId id) { records_.erase(id); }

 private:
  struct Record {
    int lapses = 0;
    Time first_made = kNever;
    Time paused_until = {};
    PodSet outlasting = {};
  };

  std::pair<Amount, int64_t> lack_of(const Reservation& reservation) const;
  std::vector<const Slot*> in_the_way(const Reservation& reservation) const;
  bool lapses_with_another(const Reservation& reservation, Time now) const;
  Duration patience(WorkloadId id) const;
  Time may_end_by(const Slot& slot, Duration longest_run) const;

  const Scene& scene_;
  std::map<WorkloadId, Record> records_;
  Time resting_until_ = {};
};

}  // namespace muster::engine
