#pragma once

#include <map>
#include <optional>
#include <utility>

#include <absl/container/flat_hash_set.h>

#include "engine/reservations/reservation.h"
#include "engine/scheduling_context.h"

namespace muster::engine {

using PodIdSet = absl::flat_hash_set<PodId, SerialHash>;

// Decides when a reservation has waited too long without progress, and remembers the pods that
// blocked it. Work with no known end may take days or run for ever, and the only evidence is how
// long other work has taken.
class ReservationExpiry {
 public:
  explicit ReservationExpiry(const SchedulingContext& context) : context_(context) {}

  // Restarts the timeout if the reservation's shortage is the smallest so far.
  void record_progress(Reservation& reservation, Time now) const;
  Time expires_at(const Reservation& reservation) const;
  // Returns whether the reservation expires now. If the work in its way may still end, extends the
  // reservation instead.
  bool check_expiry(Reservation& reservation, Time now);

  // When the workload may reserve again, or nothing if none of its reservations has expired.
  std::optional<Time> paused_until(WorkloadId id) const;
  // After an expiry no open-ended reservation is made for a while. Otherwise gangs that wait in
  // vain would take turns at keeping the same nodes idle.
  bool is_cooling_down(Time now) const { return now < cooling_down_until_; }
  // The pods that have outlasted a reservation of this workload.
  const PodIdSet& outlasting(WorkloadId id) const;
  // When the workload's first expired reservation was made, or kNever if none has expired.
  Time first_made(WorkloadId id) const;
  // Ends the pause of the workloads whose reservations this pod outlasted. Returns whether there
  // were any.
  bool on_pod_gone(PodId pod);
  void forget(WorkloadId id) { records_.erase(id); }

 private:
  struct Record {
    int expiries = 0;
    Time first_made = kNever;
    Time paused_until = {};
    PodIdSet outlasting = {};
  };

  std::pair<Amount, int64_t> shortage_of(const Reservation& reservation) const;
  std::vector<const Slot*> blocking_slots(const Reservation& reservation) const;
  bool expires_with_another(const Reservation& reservation, Time now) const;
  Duration timeout_for(WorkloadId id) const;
  Time may_end_by(const Slot& slot, Duration longest_run) const;

  const SchedulingContext& context_;
  std::map<WorkloadId, Record> records_;
  Time cooling_down_until_ = {};
};

}  // namespace muster::engine
