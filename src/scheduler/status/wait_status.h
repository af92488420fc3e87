#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "scheduler/cache/cache_view.h"
#include "scheduler/status/reasons.h"

namespace muster::status {

// Why a workload waits, as every audience is told.
struct WaitStatus {
  PendingReason reason = PendingReason::Starting;
  std::string message = {};
  // The other workloads that the message names, as "namespace/name". A view must hide those that
  // its caller may not see.
  std::vector<std::string> mentioned_workloads = {};
};

WaitStatus wait_status(const engine::Refusal& refusal);

// What keeps the workload's own pods from running: the engine's refusal, or else a step that comes
// after the engine's decision. Returns nothing if no cause is known. Child workloads are not
// considered. Call `decide` first.
std::optional<WaitStatus> wait_status(const cache::WorkloadEntry& entry, engine::Engine& engine,
                                      const cache::CacheView& cache);

}  // namespace muster::status
