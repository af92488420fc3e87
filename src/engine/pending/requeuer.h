#pragma once

#include <algorithm>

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
  Requeuer(const Ledger& ledger, const WorkloadStore& workloads, QuotaTracker& quota_tracker,
           CandidateIndex& candidates, SchedulingQueue& queue)
      : ledger_(ledger),
        workloads_(workloads),
        quota_tracker_(quota_tracker),
        candidates_(candidates),
        queue_(queue) {}

  void on_capacity_freed(NodeId node) { freed_nodes_.insert(node); }
  void on_quota_freed() { has_freed_other_ = true; }
  // Counts only if a reservation has ever kept a workload from starting.
  void on_reservation_released() { has_freed_other_ |= reservation_has_blocked_; }
  // For when a workload of this queue, which may be kNone, has become a candidate for preemption.
  void on_new_candidate(QueueId queue);
  // Records which later events could change a refusal.
  void on_refusal(const PlanResult& result);
  bool has_freed_capacity() const { return !freed_nodes_.empty(); }

  // Has the queue retry the inadmissible workloads that the collected events could help.
  void flush();
  // Has every inadmissible workload retried, if one of them has waited long enough to preempt.
  void expire(Time now);
  Time next_deadline() const { return std::min(may_preempt_at_, queue_.next_deadline()); }

 private:
  const Ledger& ledger_;
  const WorkloadStore& workloads_;
  QuotaTracker& quota_tracker_;
  CandidateIndex& candidates_;
  SchedulingQueue& queue_;

  NodeSet freed_nodes_;
  Time may_preempt_at_ = kNever;
  bool has_freed_other_ = false;  // than nodes
  bool has_new_candidates_ = false;
  bool reservation_has_blocked_ = false;
};

}  // namespace muster::engine
