#pragma once

#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/admission/start_planner.h"
#include "engine/autoscaling/scale_up_planner.h"
#include "engine/pending/scheduling_queue.h"
#include "engine/refusal.h"
#include "engine/reservations/forecast.h"
#include "engine/reservations/reservations.h"
#include "engine/scheduling_context.h"
#include "engine/step_rate_limiter.h"
#include "engine/topology/topology_forest.h"
#include "engine/workload_store.h"

namespace muster::engine {

// Answers questions between cycles: why a workload waits, when it will start, and what would become
// of one that does not exist. It asks the planners that the cycle uses, so an answer cannot
// disagree with a decision, and it leaves the engine as it was.
class Explainer {
 public:
  Explainer(const SchedulingContext& context, WorkloadStore& workloads,
            const TopologyForest& topologies, SchedulingQueue& queue,
            const Reservations& reservations, const StartPlanner& planner,
            const ScaleUpPlanner& scale_up)
      : context_(context),
        workloads_(workloads),
        topologies_(topologies),
        queue_(queue),
        reservations_(reservations),
        planner_(planner),
        scale_up_(scale_up) {}

  // Drops the cached answers. Refusals are explained as of this time.
  void on_cycle(Time now);

  // Nothing if all members have a node, or are about to get one.
  std::optional<Refusal> explain(WorkloadId id);
  // Nothing if the workload does not wait, or came after the last forecast and no other is due.
  std::optional<StartEstimate> estimate(WorkloadId id, Time now);
  // The workload is queued like any other for the length of the call, but is never started.
  Preview preview(Workload spec, Time now, bool with_suggestions);
  // None for a workload that is not pending, or that only waits for its turn.
  std::vector<Suggestion> suggestions(WorkloadId id, Time now) const;
  // Why the workload would not start even with all nodes and quota free.
  std::optional<Refusal> permanent_refusal(WorkloadId id, Time now) const;
  // Whether some node, and the queue if there is one, could take one such pod now.
  bool has_capacity_for(const PodShape& shape, const std::string& queue) const;

 private:
  Refusal refusal_of(const WorkloadInfo& workload);
  const Refusal& planning_refusal(const WorkloadInfo& workload);
  Preview preview_of(const AdmissionPlan& plan, Time now) const;

  const SchedulingContext& context_;
  WorkloadStore& workloads_;
  const TopologyForest& topologies_;
  SchedulingQueue& queue_;
  const Reservations& reservations_;
  const StartPlanner& planner_;
  const ScaleUpPlanner& scale_up_;

  Time cycle_time_ = {};
  // By the address of the equivalence class, or of a workload that needs an answer of its own.
  absl::flat_hash_map<const void*, Refusal> refusals_;
  Forecast forecast_;
  StepRateLimiter forecast_rate_limiter_{30'000};
  bool is_forecast_stale_ = true;
};

}  // namespace muster::engine
