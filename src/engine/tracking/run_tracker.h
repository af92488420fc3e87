#pragma once

#include <string>
#include <vector>

#include "engine/ledger/ledger.h"
#include "engine/reservations/reservations.h"
#include "engine/reservations/run_times.h"
#include "engine/tracking/member_counts.h"
#include "engine/workload_store.h"
#include "model/timer_queue.h"

namespace muster::engine {

// Keeps each workload's start and expected end, which reservations and backfill plan with, and
// notices when a workload runs past that end.
class RunTracker {
 public:
  RunTracker(Ledger& ledger, WorkloadStore& workloads, RunTimes& run_times,
             Reservations& reservations)
      : ledger_(ledger),
        workloads_(workloads),
        run_times_(run_times),
        reservations_(reservations) {}

  // Takes the latest run times of one kind of work, and has the ends that rest on them recomputed.
  void set_run_times(const std::string& runtime_key, std::vector<Duration> latest);
  void sync_start(WorkloadInfo& workload, const MemberCounts& counts, Time now);
  // Also sets the ends of the workload's slots, and whether it is a guest.
  void sync_end(WorkloadInfo& workload, Time now);
  void before_edit(const WorkloadInfo& workload, const Workload& next);
  void forget(const WorkloadInfo& workload);

  // Marks the workloads dirty that have run past their expected end.
  void expire(Time now);
  Time next_deadline() const { return overruns_.next_deadline(); }

 private:
  Time expected_end(const WorkloadInfo& workload, Time now) const;

  Ledger& ledger_;
  WorkloadStore& workloads_;
  RunTimes& run_times_;
  Reservations& reservations_;
  TimerQueue<WorkloadId> overruns_;
};

}  // namespace muster::engine
