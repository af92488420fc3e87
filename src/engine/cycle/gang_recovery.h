#pragma once

#include <utility>
#include <vector>

#include <absl/container/btree_set.h>

#include "engine/autoscaling/scale_up_planner.h"
#include "engine/decisions.h"
#include "engine/reservations/reservations.h"
#include "engine/scheduling_context.h"
#include "engine/tracking/workload_reconciler.h"
#include "engine/workload_store.h"

namespace muster::engine {

// Evicts gangs whole that cannot work where they are: those that a controller has asked for, and
// partial gangs that cannot be repaired in place but would fit elsewhere.
class GangRecovery {
 public:
  GangRecovery(const SchedulingContext& context, WorkloadStore& workloads,
               const Reservations& reservations, const ScaleUpPlanner& scale_up,
               WorkloadReconciler& reconciler)
      : context_(context),
        workloads_(workloads),
        reservations_(reservations),
        scale_up_(scale_up),
        reconciler_(reconciler) {}

  void request_eviction(WorkloadId id, Eviction why) { requests_.emplace_back(id, std::move(why)); }
  bool has_requests() const { return !requests_.empty(); }
  // Carries out the requests that the brake allows, and drops the others.
  void evict_requested(Time now, Decisions& decisions);

  // For a partial gang whose missing members have just been refused.
  void on_repair_failed(WorkloadId id) { unrepaired_.insert(id); }
  bool has_unrepaired() const { return !unrepaired_.empty(); }
  // Evicts those gangs that would fit as a whole. Their other members would only stand idle until
  // the gang timeout.
  void move_unrepaired(Time now, Decisions& decisions);

 private:
  bool should_move(const WorkloadInfo& workload, Time now) const;
  void back_off(WorkloadInfo& workload, Time now) const;

  const SchedulingContext& context_;
  WorkloadStore& workloads_;
  const Reservations& reservations_;
  const ScaleUpPlanner& scale_up_;
  WorkloadReconciler& reconciler_;
  std::vector<std::pair<WorkloadId, Eviction>> requests_;
  absl::btree_set<WorkloadId> unrepaired_;
};

}  // namespace muster::engine
