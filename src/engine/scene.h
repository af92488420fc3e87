#pragma once

#include "engine/admission/flavoring.h"
#include "engine/brake.h"
#include "engine/ledger/suspects.h"
#include "engine/placement/placer.h"
#include "engine/preemption/budgets.h"
#include "engine/timeline/run_times.h"
#include "engine/works.h"

namespace muster::engine {

// All that a decision reads, and tries its changes on.
struct Scene {
  Ledger& ledger;
  Placer& placer;
  Treasury& treasury;
  Flavoring& flavoring;
  const Works& works;
  const Runners& runners;
  const QueueNodes& queue_nodes;
  const Budgets& budgets;
  const RunTimes& run_times;
  const Suspects& suspects;
  const Settings& settings;
  const Brake& brake;
  WorkloadId& focus;  // the one that is being weighed, should that crash
};

}  // namespace muster::engine
