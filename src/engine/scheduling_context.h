#pragma once

#include "engine/admission/flavor_injector.h"
#include "engine/brake.h"
#include "engine/ledger/risky_nodes.h"
#include "engine/placement/placer.h"
#include "engine/preemption/candidate_index.h"
#include "engine/preemption/disruption_tracker.h"
#include "engine/quota/quota_tracker.h"
#include "engine/reservations/run_times.h"
#include "engine/step_budget.h"
#include "engine/workload_store.h"
#include "model/settings.h"

namespace muster::engine {

// The state that planning reads. A planner may try changes on the ledger and the quotas, and must
// undo them before it returns.
struct SchedulingContext {
  Ledger& ledger;
  Placer& placer;
  QuotaTracker& quota_tracker;
  FlavorInjector& flavor_injector;
  const WorkloadStore& workloads;
  const CandidateIndex& candidates;
  const QueueNodes& queue_nodes;
  const DisruptionBudgets& budgets;
  const RunTimes& run_times;
  const RiskyNodes& risky_nodes;
  const Settings& settings;
  const Brake& brake;
  const StepBudget& retry_budget;  // while it is empty, searches that can wait are cut short
  WorkloadId& current_workload;    // the one being planned, so that a crash can name it
};

}  // namespace muster::engine
