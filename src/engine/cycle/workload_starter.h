#pragma once

#include <cstdint>

#include <absl/container/btree_set.h>

#include "engine/admission/admission_plan.h"
#include "engine/admission/start_planner.h"
#include "engine/autoscaling/scale_up_planner.h"
#include "engine/cycle/gang_recovery.h"
#include "engine/cycle/preemptor.h"
#include "engine/cycle/regrouper.h"
#include "engine/decisions.h"
#include "engine/pending/requeuer.h"
#include "engine/pending/scheduling_queue.h"
#include "engine/reservations/reservations.h"
#include "engine/scheduling_context.h"
#include "engine/tracking/slot_assigner.h"
#include "engine/tracking/workload_accounting.h"
#include "engine/tracking/workload_reconciler.h"
#include "engine/workload_store.h"

namespace muster::engine {

// Makes one scheduling attempt: it plans a workload from the queue, and then either carries the
// plan out or marks the workload inadmissible.
class WorkloadStarter {
 public:
  WorkloadStarter(const SchedulingContext& context, WorkloadStore& workloads,
                  SchedulingQueue& queue, Reservations& reservations, Requeuer& requeuer,
                  SlotAssigner& slots, WorkloadAccounting& accounting,
                  WorkloadReconciler& reconciler, const StartPlanner& planner,
                  const ScaleUpPlanner& scale_up, Preemptor& preemptor, const Regrouper& regrouper,
                  GangRecovery& recovery)
      : context_(context),
        workloads_(workloads),
        queue_(queue),
        reservations_(reservations),
        requeuer_(requeuer),
        slots_(slots),
        accounting_(accounting),
        reconciler_(reconciler),
        planner_(planner),
        scale_up_(scale_up),
        preemptor_(preemptor),
        regrouper_(regrouper),
        recovery_(recovery) {}

  // Returns the steps that the attempt took. After asking for a regrouping it returns more than any
  // budget, so that the answer finds the cluster as it was.
  int64_t try_start(WorkloadId id, Time now, Decisions& decisions);
  // Starts at most one workload whose reservation is far off, by moving other work out of its way.
  void defragment(Time now, Decisions& decisions);
  // Lets the workloads be tried again that were refused because a later step could never start.
  void on_cluster_changed();
  // Goes up with each plan that is carried out.
  uint64_t starts() const { return starts_; }

 private:
  bool holds_slots_by_affinity(const WorkloadInfo& workload) const;
  PlanResult plan(WorkloadInfo& workload, Time now) const;
  void check_later_steps(WorkloadInfo& workload, Time now);
  bool try_shorter_workload(const WorkloadInfo& refused, PlanResult& result, Time now,
                            Decisions& decisions);
  void start(WorkloadInfo& workload, AdmissionPlan& plan, Time now, Decisions& decisions);
  void record_fair_share(const WorkloadInfo& workload, const Charges& charges, Time now);
  void mark_inadmissible(WorkloadInfo& workload, PlanResult& result, Time now);

  const SchedulingContext& context_;
  WorkloadStore& workloads_;
  SchedulingQueue& queue_;
  Reservations& reservations_;
  Requeuer& requeuer_;
  SlotAssigner& slots_;
  WorkloadAccounting& accounting_;
  WorkloadReconciler& reconciler_;
  const StartPlanner& planner_;
  const ScaleUpPlanner& scale_up_;
  Preemptor& preemptor_;
  const Regrouper& regrouper_;
  GangRecovery& recovery_;

  absl::btree_set<WorkloadId> refused_for_later_step_;
  uint64_t starts_ = 0;
};

}  // namespace muster::engine
