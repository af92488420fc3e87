#pragma once

#include "engine/refusal.h"
#include "engine/reservations/reservation.h"
#include "engine/workload_info.h"

namespace muster::engine {

// Which quota a plan may count on.
enum class QuotaMode {
  Free,
  Unreserved,  // free quota, whatever ResourceQuotas, usage limits and reservations say
  Potential,   // all that the queue could ever have
};

// One question to the AdmissionPlanner, as its assigners read it.
struct PlanRequest {
  enum class Goal {
    StartNow,    // preempting and backfilling as the rules allow
    StartLater,  // on the ledger as it stands, with no victim and past no reservation
    Defragment,  // on free quota, with victims that are only moved
  };

  const WorkloadInfo& workload;
  QueueId queue = kNone;
  PlanningWindow window = {};
  // When set, no victims are sought, and this receives why the workload does not fit as things are.
  Refusal* why = nullptr;
  Goal goal = Goal::StartNow;
  QuotaMode quota_mode = QuotaMode::Free;

  // Whether the plan is to be carried out, so that the choice between equal nodes matters.
  bool is_for_start() const { return goal == Goal::StartNow && !why; }
};

}  // namespace muster::engine
