#pragma once

#include "engine/decisions.h"
#include "engine/pending/requeuer.h"
#include "engine/placement/placer.h"
#include "engine/scheduling_context.h"
#include "engine/tracking/pod_tracker.h"
#include "engine/workload_store.h"

namespace muster::engine {

// Adds, hands over and takes back the slots that exist only in the engine's plans: holds, which are
// kept for members that may not be bound yet, and the slots of pods whose bind has not begun.
class SlotAssigner {
 public:
  SlotAssigner(const SchedulingContext& context, WorkloadStore& workloads, PodTracker& pods,
               Requeuer& requeuer)
      : context_(context), workloads_(workloads), pods_(pods), requeuer_(requeuer) {}

  // Gives each member in the placement a slot. Work with a queue, and a preemptor, get only holds.
  void assign(WorkloadInfo& workload, const Placement& placement, Decisions& decisions);
  // Turns holds into binds, for the members whose pods exist and may start.
  void claim_holds(WorkloadInfo& workload, Decisions& decisions);
  // Gives up the workload's plan: its place in the queue, its pending preemption, its holds and its
  // planned slots. Marks it dirty.
  void withdraw(WorkloadInfo& workload);
  // Gives up only the holds and planned slots that do not suit the next version of the spec.
  void withdraw_changed(WorkloadInfo& workload, const Workload& next);

 private:
  // Returns whether the rest of the plan still stands.
  bool claim_hold(WorkloadInfo& workload, const Group& pod_set, const Member& member,
                  Decisions& decisions);

  const SchedulingContext& context_;
  WorkloadStore& workloads_;
  PodTracker& pods_;
  Requeuer& requeuer_;
};

}  // namespace muster::engine
