#pragma once

#include <optional>
#include <string>

#include "scheduler/cache/cache_view.h"
#include "scheduler/controllers/multikueue/worker_cache.h"
#include "scheduler/controllers/write.h"

namespace muster::controllers::multikueue {

// What the dispatcher remembers of one job between syncs. It is safe to lose in a restart.
struct DispatchState {
  enum class Sending { None, Unsure, Sent, Refused };

  // The result of the last round of bids.
  std::string chosen_cluster = {};
  std::string no_cluster_message = {};
  bool is_moving = false;

  Sending sending = Sending::None;  // of a copy that has not been seen yet
  Time first_sent_at = {};
  Time sent_at = {};
  std::string refusal = {};

  // Writes that the caches may not show yet.
  std::string outdated_version = {};  // of the Kueue Workload
  std::optional<dialects::ObjectMeta> deleted_copy = {};
  std::optional<dialects::MirrorStatus> mirrored = {};

  void on_outcome(const dialects::AnyWrite& write, const Outcome& outcome, Time now);
};

// The next write for a job, if any, and whether the job needs bids.
struct DispatchAction {
  enum class Want { Nothing, Cluster, BetterCluster };

  std::optional<dialects::AnyWrite> action = {};
  Want want = Want::Nothing;
  Time next_deadline = kNever;
};

// What the MultiKueue controllers read.
struct DispatchContext {
  const cache::CacheView& cache;
  WorkerCache& worker_cache;
  const MultiKueueSettings& settings;
};

// The next write for one job, or for the copies that a deleted job has left behind.
//
//   has quota -> chosen -> copied -> started -> ended
//       ^                    |          |
//       +-- copy is gone, or its cluster is lost
//
// The Kueue Workload's `clusterName` is the source of truth. A copy is created only in that
// cluster, and the name is cleared only when that copy is gone or given up as lost. Any other copy
// is deleted.
DispatchAction next_dispatch_action(const cache::WorkloadKey& job, DispatchState& state,
                                    const DispatchContext& context, Time now);

}  // namespace muster::controllers::multikueue
