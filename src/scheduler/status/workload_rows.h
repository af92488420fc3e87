#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "model/labels.h"
#include "scheduler/cache/cache_view.h"
#include "scheduler/status/reasons.h"
#include "scheduler/status/workload_summary.h"

namespace muster::status {

// A workload as it is now. The increments of an elastic gang are part of the gang's row.
struct WorkloadRow : WorkloadSummary {
  WorkloadId id = WorkloadId::None;
  std::string queue = {};  // the ClusterQueue, or Volcano's or YuniKorn's queue
  std::string user = {};
  Labels labels = {};
  int32_t priority = 0;
  int64_t pods = 0;
  Amount gpu_thousandths = 0;

  // The kind of `reason`. A running workload has one too while some of its pods wait.
  std::optional<PendingReason> pending_reason = {};
  std::vector<std::string> mentioned_workloads = {};  // in `reason`, as "namespace/name"
  int position = 0;                                   // in its queue, from 1; 0 if it has none

  Time created = {};
  Time estimated_start = kNever;
  Time started = kNever;
  Time expected_end = kNever;
};

// Returns nothing for a workload that is not Muster's, or that the engine has not seen and that has
// not ended. Call `decide` first.
std::optional<WorkloadRow> workload_row(const cache::WorkloadEntry& entry, engine::Engine& engine,
                                        const cache::CacheView& cache, Time now);

// Puts pending workloads first, by queue, priority and age, and then running and ended ones, newest
// first. Sets the positions.
void sort_workload_rows(std::vector<WorkloadRow>& rows);

}  // namespace muster::status
