#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <absl/container/btree_map.h>

#include "engine/ledger/slot.h"
#include "engine/pending/sub_queue.h"
#include "engine/preemption/preemption_candidate.h"
#include "engine/quota/queue_nodes.h"
#include "engine/quota/quota_usage.h"
#include "engine/refusal.h"
#include "model/workload.h"

namespace muster::engine {

// How long a pod may outstay its grace period before it counts as stuck.
inline constexpr Duration kStuckPodTimeout = std::chrono::minutes(1);

// Where a workload stands with the engine.
//
//   set_workload --> Blocked <---------------------------------------------------+
//                     |   ^                                                      |
//    nothing stops it |   | a blocker or a backoff                               | its pods and
//                     v   |                                                      | its admission
//                    Pending ------- it fits ------> Admitted -----------+       | are gone
//                     |   ^                           ^    |             |       |
//    it needs victims |   | it loses the plan         |    | recorded    |       |
//                     v   |                           |    v             v       |
//                   Preempting ---- victims gone -----+  Running ----> Evicting -+
//                                                         |   ^          ^
//                             a lost member needs victims |   | gone     |
//                                                         v   |          |
//                                                       Repairing -------+
//
// Work without a Workload object has no admission to record, so it skips Admitted. A workload that
// loses its nodes or its admission in any other way goes straight back to Pending or Blocked, and
// after a restart a workload enters in whichever phase its objects show.
enum class WorkloadPhase {
  Blocked,     // not in the scheduling queue
  Pending,     // in the scheduling queue, and not started
  Preempting,  // holds nodes and quota, and waits for its victims to leave
  Admitted,    // has nodes and quota, but no pod is bound until the admission is recorded
  Running,     // has started; members that lack a node are queued ahead of all pending work
  Repairing,   // has started, and waits for victims to make way for its missing members
  Evicting,    // must give up its nodes
};

// Keeps a workload out of the queue after a refused bind, or after its containers failed to start.
struct RequeueBackoff {
  Blocker cause;
  Duration pause;
  Time until;
  bool is_chronic = false;  // the pause has reached its maximum
};

// Nodes and quota that are being cleared for a preemptor. Its holds share their nodes with the
// victims until those have left.
struct PendingPreemption {
  Charges charges = {};
  std::vector<PodId> awaited_pods = {};
  Time decided_at = {};
  Time expected_start = {};
  Time deadline = kNever;  // pods that are still there by then count as stuck
  bool victims_gone = false;
};

// Stops preemption loops. Priority, reclaiming and fair sharing are each free of loops, but
// together they can make three workloads evict each other in turn. So a workload that keeps being
// preempted after preempting others may not preempt again until the demand has changed and a
// doubling pause has passed.
struct PreemptionBackoff {
  uint64_t demand_revision = 0;
  Time until = {};
  int reversals = 0;  // how often it was preempted after it had preempted
  bool has_preempted = false;
  bool is_active = false;
};

// Spaces out the searches for victims of a workload that would borrow, while the engine has no
// steps to spare. Few such searches succeed after one has failed.
struct SearchBackoff {
  Duration pause = {};
  Time until = {};
  double share = 0;  // of its queue, at the last search; with a lower one it may search at once
};

// A workload's spec, and the engine's state for it.
struct WorkloadInfo {
  Workload spec;
  WorkloadId id = WorkloadId::None;

  // What the workload has. The phase is derived from these fields, so it cannot disagree with them.
  std::optional<QueueHandle> queue_handle = {};
  absl::btree_map<int, SlotId> holds = {};  // by rank: slots kept for members that have none yet
  std::unique_ptr<PendingPreemption> preemption = {};
  std::unique_ptr<Admission> admission = {};
  std::unique_ptr<Eviction> eviction = {};

  // What keeps it from being tried, or from preempting.
  std::unique_ptr<RequeueBackoff> requeue_backoff = {};
  PreemptionBackoff preemption_backoff = {};
  CopyOnWrite<PreemptionBackoff> increment_backoff = {};  // inherited by its next increments
  CopyOnWrite<SearchBackoff> search_backoff = {};
  CopyOnWrite<Refusal> later_step_refusal = {};  // stands until the cluster changes

  // Its entries in the shared indexes, which WorkloadAccounting keeps.
  std::unique_ptr<QuotaUsage> quota_usage = {};
  std::optional<PreemptionCandidate> candidate = {};
  QueueNodes::Use queue_nodes = {};

  Time started_at = kNever;  // when it got its nodes
  Time waiting_since = {};
  Time expected_end = kNever;
  Time partial_since = kNever;  // since when only some members of the gang have had a node
  StartKind start_kind = StartKind::Immediate;

  bool is_admission_recorded = false;   // the Workload object shows the admission
  bool is_admission_stale = false;      // the spec or the queues have changed since the admission
  bool has_unreturned_quota = false;    // it has shrunk, and the Workload does not say so yet
  bool is_waiting = false;              // it lacks something; true of a partial gang as well
  bool awaits_first_placement = false;  // it is queued as new, and no member has a node
  bool is_dirty = false;                // it is due to be reconciled
  bool needs_replan = false;            // that reconcile first withdraws its unbound slots
  bool could_grow = false;              // `may_grow()` at the last reconcile
  int regroupings = 0;                  // how many its attempts have requested in a row

  WorkloadPhase phase() const {
    using enum WorkloadPhase;
    if (eviction) return Evicting;
    if (preemption) return has_started() ? Repairing : Preempting;
    if (!has_started()) return queue_handle ? Pending : Blocked;
    return awaits_admission_record() ? Admitted : Running;
  }
  bool is_evicting() const { return phase() == WorkloadPhase::Evicting; }
  bool awaits_victims() const {
    return phase() == WorkloadPhase::Preempting || phase() == WorkloadPhase::Repairing;
  }
  bool has_started() const { return started_at != kNever; }
  // Whether its increments may start.
  bool may_grow() const { return has_started() && !is_evicting(); }
  bool is_partial_gang() const { return partial_since != kNever; }
  bool needs_admission() const { return spec.queue_binding && !admission; }
  bool awaits_admission_record() const { return admission && !is_admission_recorded; }
  // Whether it competes by priority and age, and not as work that is in progress.
  bool is_queued_as_new() const { return queue_handle && queue_handle->entry().is_new; }

  void leave_queue() {
    if (queue_handle) std::exchange(queue_handle, std::nullopt)->remove();
  }
};

}  // namespace muster::engine
