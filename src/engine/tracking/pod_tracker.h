#pragma once

#include <cstdint>
#include <map>

#include <absl/container/btree_set.h>

#include "engine/ledger/ledger.h"
#include "engine/pending/requeuer.h"
#include "engine/preemption/disruption_tracker.h"
#include "engine/reservations/reservations.h"
#include "engine/tracking/conflict_detector.h"
#include "engine/workload_store.h"

namespace muster::engine {

// Keeps the ledger's slots in step with the pods of the cluster: those that are bound, terminating
// or nominated, and those whose bind is in flight. It only records facts, and marks the workloads
// that they concern as dirty.
class PodTracker {
 public:
  // The slots that another scheduler has nominated a pod for, with the priority of each pod.
  using Nominations = std::map<SlotId, int32_t>;

  PodTracker(Ledger& ledger, WorkloadStore& workloads, DisruptionBudgets& budgets,
             Reservations& reservations, ConflictDetector& conflicts, Requeuer& requeuer)
      : ledger_(ledger),
        workloads_(workloads),
        budgets_(budgets),
        reservations_(reservations),
        conflicts_(conflicts),
        requeuer_(requeuer) {}

  void set_assigned(PodId pod, const AssignedPod& assigned);
  void remove_assigned(PodId pod);
  // Removes a pod of no workload without waking anybody, since a bound pod takes the same capacity.
  void remove_duplicate(PodId pod);
  void on_node_changed(NodeId node);

  // Moves the pod's slot from Planned to Binding. Null if the pod has no planned slot.
  const Slot* begin_bind(PodId pod);
  // Frees the slot of a bind that did not happen, and has its workload planned again. Returns that
  // workload; null if it is gone, or if no such bind was in flight.
  WorkloadInfo* cancel_bind(PodId pod);

  // Gives each pod that has begun to terminate an end, one grace period from now.
  void record_terminations(Time now);
  // Stops counting on a pod to leave.
  void mark_stuck(PodId pod);
  // Removes the slot from the ledger, sets `slot` to kNone and offers the node to pending work.
  void free_slot(SlotId& slot);

  const Nominations& nominations() const { return nominations_; }
  uint64_t freed_slots() const { return freed_slots_; }

 private:
  void change_state(SlotId slot, Slot::State state);

  Ledger& ledger_;
  WorkloadStore& workloads_;
  DisruptionBudgets& budgets_;
  Reservations& reservations_;
  ConflictDetector& conflicts_;
  Requeuer& requeuer_;
  Nominations nominations_;
  absl::btree_set<PodId> terminating_;  // those that have no end yet
  uint64_t freed_slots_ = 0;
};

}  // namespace muster::engine
