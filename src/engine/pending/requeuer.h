#pragma once

#include "engine/admission/admission_plan.h"
#include "engine/ledger/ledger.h"
#include "engine/ledger/node_set.h"
#include "engine/pending/scheduling_queue.h"
#include "engine/preemption/candidate_index.h"
#include "engine/quota/quota_tracker.h"
#include "engine/workload_store.h"

namespace muster::engine {

// Collects the events after which inadmissible workloads may fit, and passes them to the scheduling
// queue in one batch before the next attempts.
class Requeuer {
 public:
  Requeuer(const Ledger& ledger, const WorkloadStore& workloads, const QuotaTracker& quota_tracker,
           CandidateIndex& candidates, SchedulingQueue& queue)
      : ledger_(ledger),
        workloads_(workloads),
        quota_tracker_(quota_tracker),
        candidates_(candidates),
        queue_(queue) {}

  void on_capacity_freed(NodeId node) { freed_nodes_.insert(node); }
  // For when quota was given back, or there are more candidates for preemption.
  void request() { is_requested_ = true; }
  // Counts only if a reservation has ever kept a workload from starting.
  void on_reservation_released() { is_requested_ |= reservation_has_blocked_; }
  // Records which later events could change a refusal.
  void on_refusal(const PlanResult& result);
  bool has_freed_capacity() const { return !freed_nodes_.empty(); }

  // Has the queue retry the inadmissible workloads that the collected events could help.
  void flush();
  // Has every inadmissible workload retried, if one of them has waited long enough to preempt.
  void expire(Time now);
  Time next_deadline() const { return may_preempt_at_; }

 private:
  const Ledger& ledger_;
  const WorkloadStore& workloads_;
  const QuotaTracker& quota_tracker_;
  CandidateIndex& candidates_;
  SchedulingQueue& queue_;

  NodeSet freed_nodes_;
  Time may_preempt_at_ = kNever;
  bool is_requested_ = false;
  bool reservation_has_blocked_ = false;
};

}  // namespace muster::engine
