#pragma once

#include <optional>
#include <vector>

#include "engine/preemption/contended_resources.h"

namespace muster::engine {

// A workload, as one side of an eviction.
struct PreemptionParty {
  const Workload& spec;
  QueueId queue = kNone;
};

// Whether the policies let the one evict the other, whatever either borrows.
bool policy_allows(const QuotaForest& quotas, const PreemptionParty& preemptor,
                   const PreemptionParty& victim);

// Whom one workload may evict. docs/queues.md prints these rules.
//
//   The victim          Needs that the preemptor              Cause
//   is of its queue     asks for no more than nominal quota   WithinQueue
//   has no queue        has a higher PriorityClass            Priority
//                       is within quota                       Reclaim
//   borrows             has no queue                          Priority
//                       is within quota                       Reclaim
//                       has a smaller share, and has waited   Fairness
//                       outranks it                           ReclaimWhileBorrowing
//   is its increment    is broken                             Repair
//
// While this lives, its charges count in the future, so every answer is about the shares and the
// borrowing that there would be with it.
class PreemptionRules {
 public:
  // A victim's side of the comparison, as it was when the victim was taken.
  struct VictimQuota {
    // Of what is in contest, the preemptor's cells for what the victim borrows, and for the rest.
    absl::InlinedVector<CellId, 2> borrowed = {};
    absl::InlinedVector<CellId, 2> owned = {};
    double share_before = 0;
    double share_after = 0;
    // Its queue borrows only by the victim's increments, which could go instead.
    bool borrows_by_growth = false;
  };

  struct Preemptor {
    PreemptionParty party;
    const Charges& charges;
    Time now = {};
    Time waiting_since = {};
    bool moves = false;  // its victims lose no quota, and start again elsewhere
    WorkloadId partial_gang = WorkloadId::None;  // itself, if its own increments may go
  };

  PreemptionRules(const SchedulingContext& context, const Preemptor& preemptor);
  PreemptionRules(const PreemptionRules&) = delete;
  PreemptionRules& operator=(const PreemptionRules&) = delete;
  ~PreemptionRules();

  Time now() const { return preemptor_.now; }
  bool is_fair() const { return queue_ != kNone && quotas_.is_fair(queue_); }
  bool has_quota() const;
  // Whether evicting it would give back any of the quota that is still short.
  bool frees_needed_quota(const PreemptionCandidate& candidate) const;
  bool is_own(QueueId queue) const { return queue_ != kNone && queue == queue_; }
  bool is_own(const PreemptionCandidate& candidate) const { return is_own(candidate.queue); }

  // Where its victims could be.
  std::vector<QueueId> victim_queues() const;
  // Whether it may be evicted, now or once others have been.
  bool may_consider(const PreemptionCandidate& candidate);
  // As things now stand.
  bool may_evict(const PreemptionCandidate& candidate);
  // Nothing if its queue has every right to what is in contest.
  std::optional<VictimQuota> quota_of(const PreemptionCandidate& candidate);
  // Nothing if the preemptor's side has no better claim.
  std::optional<Eviction::Cause> cause(const PreemptionCandidate& candidate,
                                       const VictimQuota& quota);
  // From the top of the tree down to the queue. Work goes first where these are highest.
  std::vector<double> shares_of(QueueId queue) const;
  // When an eviction that was not worth its loss will be.
  Time worthwhile_at() const { return worthwhile_at_; }

 private:
  QueueId branch_of(const PreemptionCandidate& candidate) const;
  bool borrows(CellId cell, QueueId branch) const;
  bool is_within_quota(QueueId branch) const;
  bool is_own_increment(const PreemptionCandidate& candidate) const;
  bool may_evict_own() const;
  std::optional<Eviction::Cause> cause_for_unqueued(const PreemptionCandidate& candidate) const;
  bool is_fairer(const PreemptionCandidate& candidate, const VictimQuota& quota, QueueId branch);

  QuotaForest& quotas_;
  const CandidateIndex& candidates_;
  const Settings& settings_;
  const Preemptor preemptor_;
  const Workload& spec_;
  const QueueId queue_;
  const PreemptionPolicy policy_;
  ContendedResources contended_;
  Amount thousandths_ = 0;
  Time worthwhile_at_ = kNever;
};

}  // namespace muster::engine
