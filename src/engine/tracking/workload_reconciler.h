#pragma once

#include <cstddef>

#include <absl/container/btree_set.h>

#include "engine/autoscaling/scale_up_planner.h"
#include "engine/brake.h"
#include "engine/decisions.h"
#include "engine/pending/requeuer.h"
#include "engine/pending/scheduling_queue.h"
#include "engine/reservations/reservations.h"
#include "engine/scheduling_context.h"
#include "engine/tracking/member_counts.h"
#include "engine/tracking/run_tracker.h"
#include "engine/tracking/slot_assigner.h"
#include "engine/tracking/workload_accounting.h"
#include "engine/workload_store.h"
#include "model/timer_queue.h"

namespace muster::engine {

// Brings a workload's state into line with its spec, its slots and the time, and so moves it
// between the phases of WorkloadPhase. Like a Kubernetes controller it works from the present
// state alone, so an event need only mark a workload dirty.
class WorkloadReconciler {
 public:
  WorkloadReconciler(const SchedulingContext& context, WorkloadStore& workloads, Brake& brake,
                     SchedulingQueue& queue, Reservations& reservations, Requeuer& requeuer,
                     SlotAssigner& slots, RunTracker& runs, WorkloadAccounting& accounting,
                     ScaleUpPlanner& scale_up)
      : context_(context),
        workloads_(workloads),
        brake_(brake),
        queue_(queue),
        reservations_(reservations),
        requeuer_(requeuer),
        slots_(slots),
        runs_(runs),
        accounting_(accounting),
        scale_up_(scale_up) {}

  void reconcile_dirty(Time now, Decisions& decisions);
  void reconcile(WorkloadInfo& workload, Time now, Decisions& decisions);
  // Drops the timers and the reservation of a workload that is being removed.
  void forget(WorkloadInfo& workload);

  // Moves the workload and its increments to Evicting, whatever the brake says.
  void evict(WorkloadInfo& workload, Eviction eviction, Time now, Decisions& decisions);
  // Evicts the workload and counts that against the brake's cap; false if the brake forbids it.
  bool try_evict(WorkloadInfo& workload, Eviction eviction, Time now, Decisions& decisions);
  // Marks the workloads dirty that a reconcile would have evicted but for the brake.
  void retry_deferred_evictions();

  // Marks the workloads dirty whose timers are due.
  void expire(Time now);
  Time next_deadline() const { return timers_.next_deadline(); }
  // When a backoff ends that has reached its maximum, and so may repeat for ever.
  Time idle_deadline() const { return chronic_retries_.next_deadline(); }
  size_t waiting_workloads() const { return waiting_workloads_; }

 private:
  void sync_admission(WorkloadInfo& workload, Time now, Decisions& decisions);
  void sync_recorded_admission(WorkloadInfo& workload, Time now, Decisions& decisions);
  void sync_admission_with_nodes(WorkloadInfo& workload, Time now);
  // Returns whether the gang is evicted.
  bool sync_partial_gang(WorkloadInfo& workload, const MemberCounts& counts, Time now,
                         Decisions& decisions);
  Time partial_gang_deadline(const WorkloadInfo& workload, Time now) const;
  // Returns when a backoff or a delay ends that needs a timer; kNever if none does.
  Time sync_queue(WorkloadInfo& workload, const MemberCounts& counts, Time now);
  void evict_or_defer(WorkloadInfo& workload, Eviction::Cause cause, Time now,
                      Decisions& decisions);
  void set_waiting(WorkloadInfo& workload, bool is_waiting);

  const SchedulingContext& context_;
  WorkloadStore& workloads_;
  Brake& brake_;
  SchedulingQueue& queue_;
  Reservations& reservations_;
  Requeuer& requeuer_;
  SlotAssigner& slots_;
  RunTracker& runs_;
  WorkloadAccounting& accounting_;
  ScaleUpPlanner& scale_up_;

  TimerQueue<WorkloadId> timers_;
  TimerQueue<WorkloadId> chronic_retries_;
  absl::btree_set<WorkloadId> eviction_deferred_;
  size_t waiting_workloads_ = 0;
};

}  // namespace muster::engine
