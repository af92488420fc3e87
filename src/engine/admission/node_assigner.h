#pragma once

#include <optional>
#include <span>

#include "engine/admission/admission_plan.h"
#include "engine/admission/plan_request.h"
#include "engine/reservations/backfill_policy.h"
#include "engine/scheduling_context.h"

namespace muster::engine {

// The part of the AdmissionPlanner that finds nodes, and victims if need be, without delaying the
// reservations that come first. It adds its steps and the causes of its refusals to `result`.
class NodeAssigner {
 public:
  NodeAssigner(const SchedulingContext& context, const PlanRequest& request, PlanResult& result)
      : context_(context), request_(request), result_(result) {}

  // Places the spec's unplaced members on free capacity, whatever is reserved.
  Placement place(const Workload& spec, Refusal* why);
  // Gives the plan a placement on free capacity that the backfill policy allows. Returns whether
  // there is one.
  bool place_around_reservations(AdmissionPlan& plan, Refusal* why);

  // A cheap test of whether a search for victims is allowed, and could find any.
  bool may_preempt(const Charges& charges);
  // As `may_preempt`, but false for an explanation, which is told instead if the brake is in the
  // way.
  bool should_preempt(const Charges& charges);
  // Completes the plan with victims and the placement that they make way for.
  std::optional<AdmissionPlan> preempt(AdmissionPlan plan);
  // A better plan that evicts borrowers from the queue's own nodes; see queue_packing.h.
  std::optional<AdmissionPlan> reclaim_queue_nodes(const AdmissionPlan& plan);

 private:
  void place_packed(AdmissionPlan& plan, Refusal* why);
  void record_unmet_need(const Workload& spec, const Placement& placement);
  // Returns null on success, or else a reservation that is in the way.
  const Reservation* place_around(const ProtectedReservations& reservations, AdmissionPlan& plan,
                                  const Placement& unmasked);
  bool is_search_put_off();
  void retry_at(Time time);
  bool may_evict_own_increments() const;
  bool takes_reserved_quota(const ProtectedReservations& reservations,
                            std::span<const Victim> victims, Charges charges) const;
  const Workload& spec_of(const AdmissionPlan& plan) const {
    return plan.spec ? *plan.spec : request_.workload.spec;
  }

  const SchedulingContext& context_;
  const PlanRequest& request_;
  PlanResult& result_;
};

}  // namespace muster::engine
