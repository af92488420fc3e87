#pragma once

#include "engine/admission/admission_planner.h"
#include "engine/engine.h"
#include "engine/quota/replacement_quota.h"
#include "engine/reservations/forecast.h"
#include "engine/scheduling_context.h"
#include "engine/topology/topology_forest.h"
#include "engine/workload_store.h"

namespace muster::engine {

// The engine's larger members. They are kept out of engine.h, so that a change to one of them
// recompiles the engine alone.
struct Engine::Parts {
  Parts(const Settings& settings, Ledger& ledger, const Scorer& scorer, const Brake& brake,
        WorkloadId& focus)
      : placer(ledger, forest, scorer),
        quota_tracker(settings.usage_sharing),
        workloads{ledger},
        scheduling_queue(ledger, quota_tracker, candidate_index, settings),
        scheduling_context{ledger,    placer,          quota_tracker, flavor_injector,
                           workloads, candidate_index, queue_nodes,   budgets,
                           run_times, risky_nodes,     settings,      brake,
                           focus} {}

  TopologyForest forest;
  Placer placer;
  QuotaTracker quota_tracker;
  ReplacementQuota kept_quota{quota_tracker};
  FlavorInjector flavor_injector;
  DisruptionBudgets budgets;
  WorkloadStore workloads;
  CandidateIndex candidate_index{quota_tracker};
  QueueNodes queue_nodes;
  SchedulingQueue scheduling_queue;
  RunTimes run_times;
  RiskyNodes risky_nodes;
  const SchedulingContext scheduling_context;
  Reservations reservations{scheduling_context, scheduling_queue};
  Forecast forecast;
};

}  // namespace muster::engine
