#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/admission/admission_planner.h"
#include "engine/reservations/future_view.h"
#include "engine/reservations/reservation_expiry.h"

namespace muster::engine {

// Finds the earliest start of one workload after another, by asking the judge about the cluster as
// it will be at each end. It only answers, and leaves the scene as it was when it ends.
class ReservationPlanner {
 public:
  using Ahead = std::span<const Reservation>;

  ReservationPlanner(const SchedulingContext& context, Time now);

  // On known ends alone. The last answer for this workload stands unless it no longer holds or can
  // be bettered, so that those behind it are not disturbed.
  std::optional<Reservation> on_known_ends(const WorkloadInfo& workload,
                                           const Reservation* previous, Ahead ahead);
  // Whether it needs work to end sooner than that must.
  bool rests_on_guesses(const Reservation& reservation);
  // On the nodes that have the least work of unknown length to lose. It keeps those of the last
  // answer unless others have less, and counts neither on services nor on the `outlasting` to end.
  std::optional<Reservation> open_ended(const WorkloadInfo& workload, const Reservation* previous,
                                        Ahead ahead, const PodIdSet& outlasting);
  // Of these workloads, the ones that would not fit even if all work were to end.
  std::vector<const WorkloadInfo*> never_fitting(std::span<const WorkloadInfo* const> workloads,
                                                 Ahead ahead);
  // Of these guests, the ones that are in the way at `time`.
  std::vector<WorkloadId> blocking_guests(std::span<const WorkloadId> guests, Time time, Ahead all);

  int64_t steps() const { return steps_ + future_.steps(); }

 private:
  PlanResult plan_at(const WorkloadInfo& workload, Ahead ahead,
                     AdmissionPlanner::QuotaMode quota = AdmissionPlanner::QuotaMode::Free);
  Reservation reserve(const WorkloadInfo& workload, const AdmissionPlan& plan) const;
  std::optional<AdmissionPlan> earliest(const WorkloadInfo& workload, Ahead ahead, Time before,
                                        bool is_new);
  bool still_holds(const WorkloadInfo& workload, const Reservation& previous, Ahead ahead);
  bool has_room(const Reservation& previous, const ProtectedReservations& reservations, Time start);
  bool is_guessed(const Slot& slot) const;
  PodIdSet list_staying(const WorkloadInfo& workload, const PodIdSet& outlasting);
  std::optional<AdmissionPlan> with_quota_returned(const WorkloadInfo& workload, Ahead ahead,
                                                   const PodIdSet& staying);
  void spare_guests(const WorkloadInfo& workload, Ahead ahead, AdmissionPlan& plan);
  std::vector<Time> moments(Ahead ahead, Time before);
  void go_past_all_ends(Ahead ahead);

  const SchedulingContext& context_;
  Time now_;
  std::map<SlotId, ReservedSlot> guests_;  // which the sweep has taken off their nodes
  std::vector<Time> ends_;                 // of all that runs, ascending and each once
  FutureView future_;
  int64_t steps_ = 0;
};

}  // namespace muster::engine
