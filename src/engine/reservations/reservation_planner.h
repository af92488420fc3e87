#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/admission/admission_planner.h"
#include "engine/reservations/future_view.h"
#include "engine/reservations/reservation_expiry.h"

namespace muster::engine {

// Finds the earliest start of one workload after another, by asking the AdmissionPlanner about the
// cluster as it will be at each expected end. The cluster's state is restored on destruction.
class ReservationPlanner {
 public:
  // The reservations that a new one must not delay.
  using Ahead = std::span<const Reservation>;

  // Unless it `seeks_earlier` starts, it keeps every reservation that still fits.
  ReservationPlanner(const SchedulingContext& context, Time now, bool seeks_earlier);

  // Plans a reservation that relies only on known ends. The previous reservation is kept unless it
  // no longer fits or an earlier start exists, so that those behind it are not disturbed. The
  // ledger's `freed_sooner` must have every node that was freed since the previous one was planned.
  std::optional<Reservation> on_known_ends(const WorkloadInfo& workload,
                                           const Reservation* previous, Ahead ahead);
  // Whether the reservation needs some workload to end before its time limit forces it to.
  bool rests_on_guesses(const Reservation& reservation);
  // Plans a reservation on the nodes that have the least work of unknown length. It keeps the
  // previous reservation's nodes unless others have less, and expects neither services nor the
  // `outlasting` pods to end.
  std::optional<Reservation> open_ended(const WorkloadInfo& workload, const Reservation* previous,
                                        Ahead ahead, const PodIdSet& outlasting);
  // Returns those of the workloads that would not fit even if all running work ended.
  std::vector<const WorkloadInfo*> never_fitting(std::span<const WorkloadInfo* const> workloads,
                                                 Ahead ahead);
  // Returns those of the guests that are in the way of a reservation at `time`.
  std::vector<WorkloadId> blocking_guests(std::span<const WorkloadId> guests, Time time, Ahead all);

  int64_t steps() const { return steps_ + future_.steps(); }

 private:
  PlanResult plan_at(const WorkloadInfo& workload, Ahead ahead, QuotaMode quota = QuotaMode::Free);
  Reservation reserve(const WorkloadInfo& workload, const AdmissionPlan& plan) const;
  std::optional<AdmissionPlan> earliest(const WorkloadInfo& workload, Ahead ahead, Time before,
                                        bool is_new);
  bool has_nodes_before(const WorkloadInfo& workload, Ahead ahead, Time before);
  bool may_start_earlier(const WorkloadInfo& workload, Reservation& reservation, Ahead ahead);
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
  bool seeks_earlier_;
  // The guests' slots, which `future_` has taken off their nodes.
  std::map<SlotId, ReservedSlot> guests_;
  // The present and the distinct expected ends of running work, ascending; empty until needed.
  std::vector<Time> ends_;
  FutureView future_;
  int64_t steps_ = 0;
};

}  // namespace muster::engine
