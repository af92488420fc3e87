#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "scheduler/cache/cache_view.h"
#include "scheduler/status/workload_summary.h"

// How the cache's workloads map to the rows of a report. Users think of a Deployment or an elastic
// gang as one workload, while the cache splits it into a parent and children.
namespace muster::sim {

// Whether the workload is a child that is shown in its parent's row: an increment or a single pod.
bool shares_parent_row(const cache::WorkloadEntry& entry);
// False also for a part of a larger workload, and for an owner whose children all have rows.
bool has_own_row(const cache::WorkloadEntry& entry, const cache::CacheView& cache);
// The name and kind of its row. A PodGroup whose pods have one owner is named after that owner.
status::WorkloadSummary row_identity(const cache::WorkloadEntry& entry,
                                     const cache::CacheView& cache);
// The running pods of the children that share its row.
std::vector<const cache::PodRecord*> running_child_pods(const cache::WorkloadEntry& entry,
                                                        const cache::CacheView& cache);

// Finished or Failed, once it has ended or has been deactivated for good.
std::optional<status::WorkloadState> final_state(const cache::WorkloadEntry& entry);
// Whether its pods make progress only together, and so have one run time.
bool runs_as_gang(const cache::WorkloadEntry& entry);
// Whether every member that it needs in order to run has a bound pod.
bool is_whole(const cache::WorkloadEntry& entry, const engine::Engine& engine);
// Whether any pod that goes is a loss. Other owners may remove pods on purpose.
bool counts_every_loss(const cache::WorkloadEntry& entry);

// Why the workload waits, or else a child that shares its row. Empty if no cause is known.
std::string row_reason(const cache::WorkloadEntry& entry, engine::Engine& engine,
                       const cache::CacheView& cache);
// When a pending row is expected to start. Nothing if that is up to a worker cluster.
std::optional<engine::StartEstimate> row_estimate(const cache::WorkloadEntry& entry,
                                                  engine::Engine& engine, Time now);

}  // namespace muster::sim
