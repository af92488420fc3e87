#pragma once

#include <cstdint>
#include <map>

#include "engine/admission/admission_plan.h"
#include "engine/refusal.h"
#include "engine/reservations/reservations.h"
#include "engine/scheduling_context.h"

namespace muster::engine {

// Plans the start of a queued workload at the present time. It gives the AdmissionPlanner the
// reservations that are ahead of the workload, and tries to improve on the first plan by keeping
// off reserved and risky nodes.
class StartPlanner {
 public:
  // `nominations` has the slots of pods that another scheduler has nominated, with their
  // priorities.
  StartPlanner(const SchedulingContext& context, const Reservations& reservations,
               const std::map<SlotId, int32_t>& nominations)
      : context_(context), reservations_(reservations), nominations_(nominations) {}

  PlanResult plan(const WorkloadInfo& workload, Time now) const;
  // Why the workload does not fit without victims; empty if it does.
  Refusal explain(const WorkloadInfo& workload, Time now) const;

 private:
  PlanResult plan_in_turn(const WorkloadInfo& workload, Time now, Refusal* why) const;

  const SchedulingContext& context_;
  const Reservations& reservations_;
  const std::map<SlotId, int32_t>& nominations_;
};

}  // namespace muster::engine
