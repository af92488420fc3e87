#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "scheduler/cache/dry_run_cache.h"
#include "scheduler/cache/workload_entry_store.h"

namespace muster::cache {

// The one way in which controllers change the cache: they report the API server's answers that no
// watch would show. The affected workloads are built again at the next flush.
class WriteFeedback {
 public:
  WriteFeedback(WorkloadEntryStore& entries, DryRunCache& dry_runs)
      : entries_(entries), dry_runs_(dry_runs) {}

  // Starts or lengthens the backoff of a workload whose write the API server keeps refusing.
  void record_failed_write(WorkloadId id, FailedWrite::Kind kind, std::string message, Time now);
  void clear_failed_write(WorkloadId id);

  // For taking the dry runs that are due. Their results go to `record_dry_run`.
  DryRunCache& dry_runs() { return dry_runs_; }
  // Returns the workloads that waited for this dry run and got no result.
  std::vector<WorkloadId> record_dry_run(uint64_t key, const DryRunCache::Result& result, Time now);

 private:
  WorkloadEntryStore& entries_;
  DryRunCache& dry_runs_;
};

}  // namespace muster::cache
