#pragma once

#include <cstdint>
#include <optional>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include "engine/preemption/preemption_candidate.h"
#include "engine/quota/quota_tracker.h"
#include "model/workload.h"

namespace muster::engine {

// All preemption candidates, sorted within each queue, with cheap tests of whether a workload could
// evict any of them.
class CandidateIndex {
 public:
  explicit CandidateIndex(QuotaTracker& quota_tracker) : quota_tracker_(quota_tracker) {}

  void add(const PreemptionCandidate& candidate);
  void remove(const PreemptionCandidate& candidate);
  const absl::btree_set<PreemptionCandidate>& in(QueueId queue) const;
  // `queue` must be a leaf or a root.
  bool has_work_without_quota(QueueId queue) const;
  bool may_be_borrower(const PreemptionCandidate& candidate) const;

  // Increases whenever a victim search that failed for a workload of this queue might now succeed.
  uint64_t revision(QueueId queue) const;
  // Call this when capacity was freed on the candidate's nodes.
  void mark_changed(const PreemptionCandidate& candidate);

  // If these are false, `PreemptionRules` would allow no victim. The first covers the rules that
  // involve work with no queue, and the second the rules among queues.
  bool may_have_victims(QueueId queue, int32_t pod_priority, bool is_within_quota = true) const;
  bool may_have_quota_victims(QueueId queue, int32_t priority, const Charges& charges) const;

 private:
  using Counts = absl::btree_map<int32_t, int>;

  struct QueueState {
    absl::btree_set<PreemptionCandidate> candidates = {};
    int without_quota = 0;
    uint64_t revision = 0;
    uint64_t tree_revision = 0;  // kept for a root, and applies to every queue below it
  };

  QueueState& state_of(QueueId queue);
  void count(const PreemptionCandidate& candidate, int sign);
  std::optional<Charges> less_own_victims(QueueId queue, int32_t priority, Charges charges) const;
  bool may_reclaim(QueueId queue, const Charges& charges) const;

  QuotaTracker& quota_tracker_;
  std::vector<QueueState> queues_ =
      std::vector<QueueState>(1);  // index 0 is for work with no queue, and queue N is at N + 1
  Counts queued_pod_priorities_;
  Counts unqueued_pod_priorities_;
};

}  // namespace muster::engine
