#pragma once

#include <map>
#include <span>
#include <vector>

#include "engine/autoscaling/scale_down.h"
#include "engine/autoscaling/scale_up.h"
#include "engine/pending/requeuer.h"
#include "engine/pending/scheduling_queue.h"
#include "engine/refusal.h"
#include "engine/reservations/reservations.h"
#include "engine/scheduling_context.h"
#include "engine/step_budget.h"
#include "engine/step_rate_limiter.h"
#include "engine/topology/topology_forest.h"
#include "engine/workload_store.h"
#include "model/node_group.h"

namespace muster::engine {

// Keeps the scale-up plan current: it knows when `plan_scale_up` must run again, limits how often
// that happens, and reserves nodes for the gangs that wait for others to boot.
class ScaleUpPlanner {
 public:
  ScaleUpPlanner(const SchedulingContext& context, WorkloadStore& workloads,
                 const TopologyForest& topologies, const SchedulingQueue& queue,
                 Reservations& reservations, Requeuer& requeuer)
      : context_(context),
        workloads_(workloads),
        topologies_(topologies),
        queue_(queue),
        reservations_(reservations),
        requeuer_(requeuer) {}

  void set_node_groups(NodeGroups node_groups);
  void set_provisioning_requests(std::map<WorkloadId, bool> requests, bool lists_unmet_demands);
  // For when the waiting work, the free capacity or the free quota has changed.
  void mark_dirty() { is_dirty_ = true; }
  // For when a workload has begun to wait. Its nodes are planned soon, whatever the budget.
  void on_new_demand() { is_dirty_ = has_new_demand_ = true; }
  void mark_clean() { is_dirty_ = has_new_demand_ = false; }

  // When `replan` should run, which the rate limit and the budget may put off; kNever while the
  // plan stands.
  Time next_deadline(Time now) const;
  // When work ends that the plan waits for.
  Time idle_deadline(Time now) const {
    return plan_.next_deadline > now ? plan_.next_deadline : kNever;
  }
  void replan(Time now);
  // After a change of nodes or node groups, plans the gangs that have scaled up again. A node that
  // has just joined must be reserved for its gang before any other workload is offered it.
  void renew_reservations(bool cluster_changed, Time now);

  const ScaleUpPlan& plan() const { return plan_; }
  // What more nodes would do for the workload; null if that is not known.
  const ScaleUpStatus* status_of(WorkloadId id) const;
  bool is_booting_for(WorkloadId id) const;
  // Whether this or another autoscaler adds nodes to the cluster.
  bool can_add_nodes() const {
    return context_.settings.autoscaling.is_on || lists_unmet_demands();
  }
  // Adds to a preview the nodes that would be bought for a queued workload, and when they are
  // ready.
  void add_to_preview(WorkloadId id, Time now, Preview& preview) const;
  // The nodes that the plan or a reservation counts on, which scale-down must leave alone.
  NodeSet needed_nodes() const;

 private:
  bool lists_unmet_demands() const {
    return lists_unmet_demands_ || context_.settings.autoscaling.has_other_autoscaler;
  }
  ScaleUpInput input() const;
  ScaleUpPlan simulate(const ScaleUpInput& input, Time now) const;
  void reserve(std::vector<Reservation> reservations);

  const SchedulingContext& context_;
  WorkloadStore& workloads_;
  const TopologyForest& topologies_;
  const SchedulingQueue& queue_;
  Reservations& reservations_;
  Requeuer& requeuer_;

  NodeGroups node_groups_;
  std::map<WorkloadId, bool> provisioning_requests_;
  ScaleUpPlan plan_;
  StepRateLimiter rate_limiter_{200'000};
  StepBudget budget_{context_.ledger};
  Time planned_at_ = {};
  bool can_grow_ = false;  // some node group can
  bool has_new_demand_ = false;
  bool lists_unmet_demands_ = false;
  bool node_groups_changed_ = false;
  bool is_dirty_ = false;
};

}  // namespace muster::engine
