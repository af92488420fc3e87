#pragma once

#include "engine/brake.h"
#include "engine/decisions.h"
#include "engine/tracking/cluster_tracker.h"
#include "engine/tracking/workload_reconciler.h"
#include "engine/workload_store.h"

namespace muster::engine {

// Applies changes to the brake, and has the work looked at again that the brake was holding up.
class BrakeTracker {
 public:
  BrakeTracker(Brake& brake, WorkloadStore& workloads, ClusterTracker& cluster,
               WorkloadReconciler& reconciler)
      : brake_(brake), workloads_(workloads), cluster_(cluster), reconciler_(reconciler) {}

  void set(const Pauses& pauses, const Brake::EvictionsByMinute& evictions,
           Brake::Quarantine quarantine, Time now);
  // Ends quarantines and forgets old evictions. Sets `Decisions::brake_changed`.
  void expire(Time now, Decisions& decisions);

 private:
  void mark_all_dirty();
  void reconsider_evictions();

  Brake& brake_;
  WorkloadStore& workloads_;
  ClusterTracker& cluster_;
  WorkloadReconciler& reconciler_;
  bool has_changed_ = false;
};

}  // namespace muster::engine
