#pragma once

#include <cstdint>

#include "engine/autoscaling/scale_up_planner.h"
#include "engine/cycle/brake_tracker.h"
#include "engine/cycle/gang_recovery.h"
#include "engine/cycle/preemptor.h"
#include "engine/cycle/workload_starter.h"
#include "engine/decisions.h"
#include "engine/pending/requeuer.h"
#include "engine/pending/scheduling_queue.h"
#include "engine/quota/replacement_quota.h"
#include "engine/reservations/reservations.h"
#include "engine/scheduling_context.h"
#include "engine/tracking/cluster_tracker.h"
#include "engine/tracking/conflict_detector.h"
#include "engine/tracking/pod_tracker.h"
#include "engine/tracking/run_tracker.h"
#include "engine/tracking/workload_reconciler.h"
#include "engine/workload_store.h"

namespace muster::engine {

// One call of `Engine::decide`. The cycle holds only the order of the steps, and `run` lists them.
// The state that lasts between cycles belongs to the parts that it calls.
class SchedulingCycle {
 public:
  struct Parts {
    const SchedulingContext& context;
    WorkloadStore& workloads;
    SchedulingQueue& queue;
    Reservations& reservations;
    Requeuer& requeuer;
    ClusterTracker& cluster;
    BrakeTracker& brake;
    PodTracker& pods;
    ConflictDetector& conflicts;
    const RunTracker& runs;
    ReplacementQuota& replacement_quota;
    WorkloadReconciler& reconciler;
    Preemptor& preemptor;
    WorkloadStarter& starter;
    ScaleUpPlanner& scale_up;
    GangRecovery& recovery;
  };

  // The cycle stops after about `budget` steps, and then asks to be run again at once.
  SchedulingCycle(const Parts& parts, Time now, int64_t budget)
      : parts_(parts), now_(now), budget_(budget) {}

  Decisions run() &&;

 private:
  void expire_timers();
  void apply_events();
  void activate_pending();
  // Returns whether the budget ran out first.
  bool schedule_pending();
  // Returns whether the pass did anything.
  bool run_pass();
  void replan_reservations();
  void schedule_throttled();
  void set_deadlines(bool has_more_work);

  const Parts& parts_;
  Time now_;
  int64_t budget_;
  Decisions decisions_;
};

}  // namespace muster::engine
