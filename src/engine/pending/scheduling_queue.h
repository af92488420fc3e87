#pragma once

#include <cstdint>
#include <vector>

#include <absl/functional/function_ref.h>

#include "engine/admission/admission_plan.h"
#include "engine/ledger/ledger.h"
#include "engine/ledger/node_set.h"
#include "engine/pending/backoff_queue.h"
#include "engine/pending/class_queue.h"
#include "engine/pending/fair_order.h"
#include "engine/pending/requeue_hints.h"
#include "engine/pending/sub_queue.h"
#include "engine/pending/throttler.h"
#include "engine/preemption/candidate_index.h"
#include "engine/quota/quota_tracker.h"
#include "engine/step_budget.h"
#include "model/settings.h"

namespace muster::engine {

// All pending workloads, and which to try next. Each tenant has a SubQueue, in which workloads that
// ask for the same share an EquivalenceClass. A class is in one of three states:
//
//   active        it is tried in its turn
//   inadmissible  it was refused, and waits for a *requeue*: nodes, quota or victims to be freed
//   infeasible    no node could hold its pods even if empty, so it waits for a node to change
//
// Requeues and refusals are paid from a budget. While that is empty, sub-queues back off.
class SchedulingQueue {
 public:
  // What a refusal costs before any node is looked at.
  static constexpr int64_t kStepsPerRefusal = 50;

  SchedulingQueue(const Ledger& ledger, Placer& placer, QuotaTracker& quota_tracker,
                  const CandidateIndex& candidates, StepBudget& retry_budget,
                  const Settings& settings)
      : quota_tracker_(quota_tracker),
        retry_budget_(retry_budget),
        settings_(settings),
        order_(quota_tracker, settings),
        hints_(ledger, placer, quota_tracker, candidates),
        backoff_(quota_tracker.quotas(), placer, order_) {}

  // `queue` is kNone for work that needs no admission. The spec must keep its address until the
  // handle is removed.
  QueueHandle add(WorkloadId id, const Workload& spec, ClassQueue::EntryKind kind, QueueId queue);
  // For when the queues change, after all their workloads have been removed.
  void remove_queues();

  // Begins a series of calls of `next`, during which no workload may be destroyed.
  void begin_cycle(Time now);
  // The first workload that is worth trying; None if there is none. It stays first until it is
  // removed or marked inadmissible.
  WorkloadId next();
  // The same for the throttled sub-queues; None also if the budget runs out.
  WorkloadId next_throttled(int64_t& budget) { return throttler_.next(requeue_, hints_, budget); }
  bool has_throttled_work() const { return throttler_.has_work(requeue_); }
  // Records a refusal for the workload's whole class. The class also becomes active again when one
  // of the result's pod counts changes.
  void mark_inadmissible(const QueueHandle& handle, const PlanResult& result);
  // Keeps the order fair after a queue has been charged within a cycle.
  void on_usage_changed(QueueId queue) { order_.on_usage_changed(queue); }

  // Ends the backoff of a queue whose own running work has changed.
  void end_backoff(QueueId queue);
  // Whether a backoff has ended since the last requeue.
  bool needs_requeue() const { return needs_requeue_; }
  Time next_deadline() const { return backoff_.next_deadline(); }

  // Retries the inadmissible classes that could use other victims, or what `on_freed` has reported.
  // They are tried in order, so those behind the one that takes the capacity cost little.
  // Only an event starts backoffs. If the end of one did, two sub-queues would take turns for ever.
  void requeue_inadmissible(bool follows_event);
  // Says that the latest requeue is for these nodes, or quota, or reserved capacity that were
  // freed.
  void on_freed(const NodeSet& nodes);
  // Retries every inadmissible class, but no infeasible one.
  void activate_inadmissible();
  // The same, for when only more victims may help. That can wait for a backoff to end.
  void activate_preemptors();
  // Retries the infeasible classes that could use one of these added or edited nodes.
  void activate_infeasible(const NodeSet& changed_nodes);
  void activate_on_pod_count_changes();

  // Visits each sub-queue that has workloads, and says whether it is strict.
  void for_each_queue(absl::FunctionRef<void(const ClassQueue&, bool)> visit) const;
  // All new workloads, in sequences within which none can start before the one ahead of it.
  std::vector<std::vector<QueueEntry>> ordered_sequences() const;

 private:
  void end_backoff(SubQueue& sub_queue);
  bool should_back_off(const SubQueue& sub_queue) const;
  EquivalenceClass* next_class(SubQueue& sub_queue);
  EquivalenceClass* next_class_in_strict_order(SubQueue& sub_queue);
  EquivalenceClass* continue_requeue(SubQueue& sub_queue, int64_t& budget);

  QuotaTracker& quota_tracker_;
  StepBudget& retry_budget_;
  const Settings& settings_;
  FairOrder order_;
  RequeueHints hints_;
  Throttler throttler_;
  BackoffQueue backoff_;
  std::vector<SubQueue*> listed_;  // all that have workloads and do not back off, and some others
  Time now_ = {};
  uint64_t requeue_ = 0;  // the number of the latest one
  bool needs_requeue_ = false;
  bool watches_pod_counts_ = false;
};

}  // namespace muster::engine
