#pragma once

#include <cstdint>
#include <string>

#include "engine/reservations/reservations.h"
#include "engine/scheduling_context.h"
#include "engine/tracking/run_tracker.h"
#include "engine/tracking/slot_assigner.h"
#include "engine/tracking/workload_accounting.h"
#include "engine/tracking/workload_reconciler.h"
#include "engine/workload_store.h"

namespace muster::engine {

// Handles the events about workloads. It stores the spec, takes back whatever an edit has made
// invalid, and marks the workload dirty. The WorkloadReconciler does the rest in the next cycle.
class WorkloadTracker {
 public:
  WorkloadTracker(const SchedulingContext& context, WorkloadStore& workloads,
                  Reservations& reservations, SlotAssigner& slots, RunTracker& runs,
                  WorkloadAccounting& accounting, WorkloadReconciler& reconciler)
      : context_(context),
        workloads_(workloads),
        reservations_(reservations),
        slots_(slots),
        runs_(runs),
        accounting_(accounting),
        reconciler_(reconciler) {}

  void set(WorkloadId id, Workload spec);
  void remove(WorkloadId id);
  // Takes back all that names a queue by its id, before the ids change. The next reconcile of each
  // workload restores it.
  void release_queues();
  // Sets when a gang became partial, for one that was so before this process started.
  void restore_partial_gang(WorkloadId id, Time since, Time now);
  // Keeps the workload out of the queue for a pause that doubles with each refusal.
  static void back_off_after_refused_bind(WorkloadInfo& workload, std::string message, Time now);

  // Goes up when users add or remove work, or change the queues.
  uint64_t demand_revision() const { return demand_revision_; }

 private:
  void before_edit(WorkloadInfo& workload, const Workload& next);
  void adopt_pods(const WorkloadInfo& workload);
  void disown_pods(const WorkloadInfo& workload);

  const SchedulingContext& context_;
  WorkloadStore& workloads_;
  Reservations& reservations_;
  SlotAssigner& slots_;
  RunTracker& runs_;
  WorkloadAccounting& accounting_;
  WorkloadReconciler& reconciler_;
  uint64_t demand_revision_ = 0;
};

}  // namespace muster::engine
