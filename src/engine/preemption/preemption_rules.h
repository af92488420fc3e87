#pragma once

#include <optional>
#include <vector>

#include "engine/preemption/candidate_index.h"
#include "engine/preemption/contended_resources.h"
#include "model/settings.h"

namespace muster::engine {

// A preemptor or a victim, with its queue.
struct PreemptionParty {
  const Workload& spec;
  QueueId queue = kNone;
};

// Whether the queues' policies let the preemptor evict the victim, regardless of who borrows.
bool policy_allows(const QuotaForest& quotas, const PreemptionParty& preemptor,
                   const PreemptionParty& victim);

// Decides which workloads one preemptor may evict. docs/queues.md states the same rules.
//
//   If the victim        and the preemptor                      the cause is
//   is in its queue      asks for no more than nominal quota    WithinQueue
//   has no queue         has a higher PriorityClass             Priority
//                        is within quota                        Reclaim
//   borrows              has no queue                           Priority
//                        is within quota                        Reclaim
//                        has a smaller share, and has waited    Fairness
//                        has a higher priority                  ReclaimWhileBorrowing
//   is its increment     is a partly placed gang                Repair
//
// While this object exists, the preemptor's charges count in `UsageView::AfterPreemption`, so every
// answer is about the shares and borrowing that there would be once it runs.
class PreemptionRules {
 public:
  // The quota position of a victim's queue, at the moment when the victim was taken.
  struct VictimQuota {
    // The preemptor's cells for the contended resources: those that the victim borrows, and those
    // that it does not.
    absl::InlinedVector<CellId, 2> borrowed = {};
    absl::InlinedVector<CellId, 2> owned = {};
    double share_before = 0;
    double share_after = 0;
    // The queue borrows only because of the victim's increments, which could be evicted instead.
    bool borrows_by_growth = false;
  };

  struct Preemptor {
    PreemptionParty party;
    const Charges& charges;
    Time now = {};
    Time waiting_since = {};
    bool moves = false;  // defragmentation: the victims keep their quota, and restart elsewhere
    // The preemptor's own id, if its increments may be evicted.
    WorkloadId partial_gang = WorkloadId::None;
  };

  PreemptionRules(const SchedulingContext& context, const Preemptor& preemptor);
  PreemptionRules(const PreemptionRules&) = delete;
  PreemptionRules& operator=(const PreemptionRules&) = delete;
  ~PreemptionRules();

  Time now() const { return preemptor_.now; }
  bool is_fair() const { return queue_ != kNone && quotas_.is_fair(queue_); }
  bool has_quota() const;
  // Whether evicting the candidate would free any of the quota that is still short.
  bool frees_needed_quota(const PreemptionCandidate& candidate) const;
  bool is_own(QueueId queue) const { return queue_ != kNone && queue == queue_; }
  bool is_own(const PreemptionCandidate& candidate) const { return is_own(candidate.queue); }

  // The queues in which victims could be. kNone stands for work with no queue.
  std::vector<QueueId> victim_queues() const;
  // Where many queues share fairly, the same for only those with the highest shares. Otherwise
  // nothing.
  std::optional<std::vector<QueueId>> fairest_victim_queues();
  // Leaves out the queues against which the preemptor has no ground, unless its own queue gives up
  // more than it has so far.
  std::vector<QueueId> with_ground(std::vector<QueueId> queues) const;
  // Whether the preemptor borrows, so that its claim on other queues' work is no guarantee.
  bool is_borrower() const;
  // Whether the candidate may be evicted, either now or after other victims have been.
  // `with_own_work` says that those may be of the preemptor's own queue.
  bool may_consider(const PreemptionCandidate& candidate, bool with_own_work = false);
  // Whether the candidate may be evicted now.
  bool may_evict(const PreemptionCandidate& candidate);
  // Returns nothing if the candidate's queue borrows none of the contended resources.
  std::optional<VictimQuota> quota_of(const PreemptionCandidate& candidate);
  // The ground for evicting the candidate, or nothing if the preemptor has none.
  std::optional<Eviction::Cause> cause(const PreemptionCandidate& candidate,
                                       const VictimQuota& quota);
  // The fair shares from the top of the tree down to the queue. Victims are taken first where these
  // are highest.
  absl::InlinedVector<double, 4> shares_of(QueueId queue) const;
  // The earliest time at which a fair-sharing eviction that was refused as too costly will be
  // allowed.
  Time worthwhile_at() const { return worthwhile_at_; }

 private:
  std::vector<QueueId> queues_besides_borrowers() const;
  QueueId branch_of(const PreemptionCandidate& candidate) const;
  bool borrows(CellId cell, QueueId branch) const;
  bool is_within_quota(QueueId branch) const;
  bool is_own_increment(const PreemptionCandidate& candidate) const;
  bool may_evict_own() const;
  std::optional<Eviction::Cause> cause_for_unqueued(const PreemptionCandidate& candidate) const;
  bool is_worthwhile(const PreemptionCandidate& candidate);
  bool is_fairer(const PreemptionCandidate& candidate, const VictimQuota& quota, QueueId branch);

  const QuotaTracker& quota_tracker_;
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
