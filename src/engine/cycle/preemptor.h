#pragma once

#include <absl/container/btree_set.h>

#include "engine/admission/admission_plan.h"
#include "engine/brake.h"
#include "engine/decisions.h"
#include "engine/quota/quota_tracker.h"
#include "engine/tracking/pod_tracker.h"
#include "engine/tracking/slot_assigner.h"
#include "engine/tracking/workload_reconciler.h"
#include "engine/tracking/workload_tracker.h"
#include "engine/workload_store.h"

namespace muster::engine {

// Carries out the preemptions that a plan calls for, and watches each one until its victims have
// left. VictimSearch chooses the victims.
class Preemptor {
 public:
  Preemptor(WorkloadStore& workloads, const QuotaTracker& quota_tracker, Brake& brake,
            PodTracker& pods, SlotAssigner& slots, WorkloadReconciler& reconciler,
            const WorkloadTracker& tracker)
      : workloads_(workloads),
        quota_tracker_(quota_tracker),
        brake_(brake),
        pods_(pods),
        slots_(slots),
        reconciler_(reconciler),
        tracker_(tracker) {}

  // Evicts the plan's victims, and gives the workload a PendingPreemption.
  void preempt_for(WorkloadInfo& workload, AdmissionPlan& plan, Time now, Decisions& decisions);
  // Has a preemptor queued again once its nodes and quota are really free. An overdue preemption is
  // given up, and the victims that are still there are no longer counted on to leave.
  void check_pending(Time now);
  // Lets the workload preempt again, if its pause has passed and the demand has changed.
  void expire_backoff(WorkloadInfo& workload, Time now) const;
  // Call this when a workload has evicted others in vain. From the second time on, it backs off.
  void count_reversal(WorkloadInfo& workload, Time now);

 private:
  WorkloadStore& workloads_;
  const QuotaTracker& quota_tracker_;
  Brake& brake_;
  PodTracker& pods_;
  SlotAssigner& slots_;
  WorkloadReconciler& reconciler_;
  const WorkloadTracker& tracker_;
  // `check_pending` drops the workloads whose preemption has ended.
  absl::btree_set<WorkloadId> preemptors_;
};

}  // namespace muster::engine
