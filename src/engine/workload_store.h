#pragma once

#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "engine/pending/scheduling_queue.h"
#include "engine/preemption/candidate_index.h"
#include "engine/quota/queue_nodes.h"
#include "engine/refusal.h"
#include "model/serial_hash.h"

namespace muster::engine {

// How long a pod may outstay its grace period before it counts as stuck.
inline constexpr Duration kStuckPodTimeout = std::chrono::minutes(1);

struct RequeueBackoff {
  Blocker cause;
  Duration pause;
  Time until;
  bool is_chronic = false;  // the pause has stopped growing
};

// Room and quota that are being cleared for a workload. Its holds share their nodes with the
// victims.
struct PendingPreemption {
  Charges charges = {};
  std::vector<PodId> awaited_pods = {};
  Time decided_at = {};
  Time expected_start = {};
  Time deadline = kNever;
  bool victims_gone = false;
};

// Priority, reclaiming and fairness are each free of loops, but together they can go round in
// three. So a workload that keeps being evicted after evicting others must wait to evict again:
// until the demand has changed, and for a pause that doubles.
struct PreemptionBackoff {
  uint64_t demand_revision = 0;
  Time until = {};
  int reversals = 0;
  bool has_preempted = false;
  bool is_active = false;
};

// A workload, and what the engine has done about it.
struct WorkloadInfo {
  Workload spec;
  WorkloadId id = WorkloadId::None;
  absl::btree_map<int, SlotId> holds = {};  // by rank
  std::optional<SchedulingQueue::QueueHandle> queue_handle = {};
  std::unique_ptr<RequeueBackoff> requeue_backoff = {};

  std::unique_ptr<Admission> admission = {};
  std::unique_ptr<PendingPreemption> preemption = {};
  std::unique_ptr<QuotaUsage> quota_usage = {};
  std::unique_ptr<Eviction> eviction = {};
  PreemptionBackoff preemption_backoff = {};
  CopyOnWrite<PreemptionBackoff> increment_backoff = {};  // which its new increments inherit
  CopyOnWrite<Refusal> later_step_refusal =
      {};  // to a later step; it stands until the cluster changes
  std::optional<PreemptionCandidate> candidate = {};
  QueueNodes::Use queue_nodes = {};
  Time started_at = kNever;  // when it got its nodes
  Time waiting_since = {};
  Time expected_end = kNever;
  Time partial_since = kNever;
  StartKind start_kind = StartKind::Immediate;

  bool is_admission_recorded = false;  // the world knows of its admission
  bool is_admission_stale = false;     // its spec has changed since that
  bool has_unreturned_quota = false;   // it has shrunk, and its record does not say so yet
  bool is_waiting = false;
  bool awaits_first_placement = false;  // it is in line, and has nothing yet
  bool is_dirty = false;
  bool needs_replan = false;  // at its review
  bool could_grow = false;    // at its last review
  int regroupings = 0;        // that it has asked for since it was last served

  bool needs_admission() const { return spec.queue_binding && !admission; }
  bool may_grow() const { return started_at != kNever && !eviction; }
};

// Every workload, and the slot of every pod.
class WorkloadStore {
 public:
  struct PodInfo {
    SlotId slot = kNone;
    bool backfilled = false;
    bool is_service = false;
    bool stuck = false;  // it was expected to leave, and did not
    WorkloadId workload = WorkloadId::None;
    Duration grace_period = {};
    Time since = kNever;
  };

  explicit WorkloadStore(const Ledger& ledger) : ledger_(ledger) {}

  // Null for what does not exist.
  WorkloadInfo* find(WorkloadId id);
  const WorkloadInfo* find(WorkloadId id) const;
  const Slot* slot_of(PodId pod) const;

  bool is_service(PodId pod) const;
  WorkloadId owner_of(const Slot& slot) const;
  // Of its pod's slot or its hold; kNone if it has neither.
  NodeId node_of(const WorkloadInfo& workload, const Member& member) const;

  // Null unless the work is an increment of a gang that still has members.
  const WorkloadInfo* gang_of(const WorkloadInfo& workload) const {
    return workload.spec.is_increment() ? find(workload.spec.gang) : nullptr;
  }
  auto increments_of(WorkloadId gang) const {
    return std::ranges::subrange(increments.lower_bound({gang, WorkloadId::None}),
                                 increments.upper_bound({gang, WorkloadId{UINT64_MAX}})) |
           std::views::values;
  }
  bool has_running_increments(WorkloadId gang) const;

  // Of an accelerator, that its pods and its increments have, here or in another cluster.
  Amount eviction_cost(const WorkloadInfo& workload) const;
  // Adds the same, for victims that may share claims.
  void count_accelerators(const WorkloadInfo& workload, AcceleratorCount& count) const;

  template <typename Visit>
  void for_each_slot(const WorkloadInfo& workload, const Visit& visit) const {
    for (const auto& [rank, slot] : workload.holds) visit(slot);
    workload.spec.root.for_each_member([&](const Member& member) {
      const auto pod = pods.find(member.pod);
      if (pod != pods.end() && pod->second.slot != kNone) visit(pod->second.slot);
    });
  }

  absl::flat_hash_map<PodId, PodInfo, SerialHash> pods;
  absl::node_hash_map<WorkloadId, WorkloadInfo, SerialHash> all;
  absl::btree_set<std::pair<WorkloadId, WorkloadId>> increments;  // each after its gang
  absl::btree_set<WorkloadId> guests;                             // those that end at will

 private:
  const Ledger& ledger_;
};

}  // namespace muster::engine
