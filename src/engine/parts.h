#pragma once

#include "engine/admission/judge.h"
#include "engine/engine.h"
#include "engine/quota/kept_quota.h"
#include "engine/scene.h"
#include "engine/timeline/forecast.h"
#include "engine/topology/forest.h"
#include "engine/works.h"

namespace muster::engine {

// The engine's larger members. They are kept out of engine.h, so that a change to one of them
// recompiles the engine alone.
struct Engine::Parts {
  Parts(const Settings& settings, Ledger& ledger, const Scorer& scorer, const Brake& brake,
        WorkloadId& focus)
      : placer(ledger, forest, scorer),
        treasury(settings.usage_sharing),
        works{ledger},
        lobby(ledger, treasury, runners, settings),
        scene{ledger,  placer,    treasury, flavoring, works, runners, queue_nodes,
              budgets, run_times, suspects, settings,  brake, focus} {}

  Forest forest;
  Placer placer;
  Treasury treasury;
  KeptQuota kept_quota{treasury};
  Flavoring flavoring;
  Budgets budgets;
  Works works;
  Runners runners{treasury};
  QueueNodes queue_nodes;
  Lobby lobby;
  RunTimes run_times;
  Suspects suspects;
  const Scene scene;
  Timeline timeline{scene, lobby};
  Forecast forecast;
};

}  // namespace muster::engine
