#pragma once

#include <optional>
#include <string>

#include "scheduler/cache/cache.h"
#include "scheduler/controllers/multikueue/worker_cache.h"
#include "scheduler/controllers/write.h"

namespace muster::controllers::multikueue {

// What is remembered of one job between its legs. A restart may forget all of it.
struct DispatchState {
  enum class Sending { None, Unsure, Sent, Refused };

  // From the last tender.
  std::string chosen_cluster = {};
  std::string no_cluster_message = {};
  bool is_moving = false;

  Sending sending = Sending::None;  // of a copy that has not been seen yet
  Time first_sent_at = {};
  Time sent_at = {};
  std::string refusal = {};

  // Writes that the caches may not show yet.
  std::string outdated_version = {};  // its version
  std::optional<dialects::ObjectMeta> deleted_copy = {};
  std::optional<MirrorStatus> mirrored = {};

  void on_outcome(const AnyWrite& any_write, const Outcome& outcome, Time now);
};

struct DispatchAction {
  enum class Want { Nothing, Cluster, BetterCluster };

  std::optional<AnyWrite> any_write = {};
  Want unmet_demand = Want::Nothing;
  Time next_deadline = kNever;
};

struct DispatchContext {
  const cache::Cache& cache;
  WorkerCache& worker_cache;
  const MultiKueueSettings& settings;
};

// The next write for one job, or for the copies that one has left behind.
//
//   has quota -> chosen -> copied -> started -> ended
//       ^                    |          |
//       +-- copy is gone, or its cluster is lost
//
// The Workload's `clusterName` is the one truth. A copy is made only where it points, and it is
// cleared only when that copy is gone or given up for lost. Any other copy is deleted.
DispatchAction next_dispatch_action(const cache::WorkloadKey& job, DispatchState& state,
                                    const DispatchContext& context, Time now);

}  // namespace muster::controllers::multikueue
