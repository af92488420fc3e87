#pragma once

#include <cstddef>

#include "engine/pending/requeuer.h"
#include "engine/preemption/candidate_index.h"
#include "engine/quota/queue_nodes.h"
#include "engine/quota/replacement_quota.h"
#include "engine/scheduling_context.h"
#include "engine/workload_info.h"

namespace muster::engine {

// Keeps each workload's entries in the three shared indexes: the quota that it is charged, the
// nodes that its queue uses, and the candidates for preemption.
class WorkloadAccounting {
 public:
  WorkloadAccounting(const SchedulingContext& context, CandidateIndex& candidates,
                     QueueNodes& queue_nodes, Requeuer& requeuer)
      : context_(context),
        candidates_(candidates),
        queue_nodes_(queue_nodes),
        requeuer_(requeuer),
        replacement_quota_(context.quota_tracker) {}

  // Charges the workload for its admission, or else for its pending preemption.
  void sync_quota(WorkloadInfo& workload);
  // Lists the workload as a candidate for preemption, or takes it off. Returns when its minimum
  // run time ends, if only that protects it; otherwise kNever.
  Time sync_candidate(WorkloadInfo& workload, bool had_started, Time now);
  void release_quota(WorkloadInfo& workload);
  // Removes all three entries.
  void release(WorkloadInfo& workload);

  // For a replica of a service that is about to lose its admission: its quota is kept for the pod
  // that replaces it.
  void keep_quota_for_replacement(WorkloadInfo& workload);
  ReplacementQuota& replacement_quota() { return replacement_quota_; }

 private:
  QuotaUsage usage_of(WorkloadInfo& workload) const;
  void sync_queue_nodes(WorkloadInfo& workload);
  void remove_candidate(WorkloadInfo& workload);

  const SchedulingContext& context_;
  CandidateIndex& candidates_;
  QueueNodes& queue_nodes_;
  Requeuer& requeuer_;
  ReplacementQuota replacement_quota_;
};

}  // namespace muster::engine
