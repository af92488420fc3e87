#include "engine/preemption/candidate_index.h"

#include <algorithm>

namespace muster::engine {
namespace {

using Scope = PreemptionPolicy::Scope;

template <typename Counts>
void adjust(Counts& counts, int32_t priority, int sign) {
  if ((counts[priority] += sign) == 0) counts.erase(priority);
}

template <typename Counts>
bool has_below(const Counts& counts, int64_t priority) {
  return !counts.empty() && counts.begin()->first < priority;
}

}  // namespace

CandidateIndex::QueueState& CandidateIndex::state_of(QueueId queue) {
  const size_t index = queue == kNone ? 0 : size_t{queue} + 1;
  if (index >= queues_.size()) queues_.resize(index + 1);
  return queues_[index];
}

const absl::btree_set<PreemptionCandidate>& CandidateIndex::in(QueueId queue) const {
  static const absl::btree_set<PreemptionCandidate> none;
  const size_t index = queue == kNone ? 0 : size_t{queue} + 1;
  return index < queues_.size() ? queues_[index].candidates : none;
}

bool CandidateIndex::has_work_without_quota(QueueId queue) const {
  return size_t{queue} + 1 < queues_.size() && queues_[queue + 1].without_quota > 0;
}

bool CandidateIndex::may_be_borrower(const PreemptionCandidate& candidate) const {
  return candidate.queue != kNone &&
         (candidate.has_no_quota || quota_tracker_.quotas().share(candidate.queue) > 0);
}

void CandidateIndex::count(const PreemptionCandidate& candidate, int sign) {
  adjust(candidate.queue == kNone ? unqueued_pod_priorities_ : queued_pod_priorities_,
         candidate.pod_priority, sign);
  if (!candidate.has_no_quota) return;
  state_of(candidate.queue).without_quota += sign;
  state_of(quota_tracker_.quotas().root(candidate.queue)).without_quota += sign;
}

void CandidateIndex::add(const PreemptionCandidate& candidate) {
  state_of(candidate.queue).candidates.insert(candidate);
  count(candidate, 1);
  mark_changed(candidate);
}

// Less usage strengthens the right to preempt of the candidate's queue, and of the other queues in
// its cohort.
void CandidateIndex::remove(const PreemptionCandidate& candidate) {
  state_of(candidate.queue).candidates.erase(candidate);
  ++state_of(candidate.queue).revision;
  const QuotaForest& quotas = quota_tracker_.quotas();
  if (candidate.queue != kNone && quotas.top_branch(candidate.queue) != candidate.queue)
    ++state_of(quotas.root(candidate.queue)).tree_revision;
  count(candidate, -1);
}

void CandidateIndex::mark_changed(const PreemptionCandidate& candidate) {
  ++state_of(candidate.queue).revision;
  if (may_be_borrower(candidate))
    ++state_of(quota_tracker_.quotas().root(candidate.queue)).tree_revision;
}

uint64_t CandidateIndex::revision(QueueId queue) const {
  const auto at = [&](QueueId id) {
    return size_t{id} + 1 < queues_.size() ? &queues_[id + 1] : nullptr;
  };
  const QueueState* own = at(queue);
  const QueueState* root = at(quota_tracker_.quotas().root(queue));
  return queues_[0].revision + (own ? own->revision : 0) + (root ? root->tree_revision : 0);
}

bool CandidateIndex::may_have_victims(QueueId queue, int32_t pod_priority,
                                      bool is_within_quota) const {
  if (queue == kNone) {
    return has_below(unqueued_pod_priorities_, pod_priority) ||
           has_below(queued_pod_priorities_, pod_priority);
  }
  const PreemptionPolicy& policy = quota_tracker_.quotas().queue(queue).preemption;
  if (is_within_quota && policy.borrowers != Scope::Never)
    return has_below(unqueued_pod_priorities_, int64_t{pod_priority} + 1);
  return policy.by_pod_priority && has_below(unqueued_pod_priorities_, pod_priority);
}

bool CandidateIndex::may_have_quota_victims(QueueId queue, int32_t priority,
                                            const Charges& charges) const {
  const QuotaForest& quotas = quota_tracker_.quotas();
  const PreemptionPolicy& policy = quotas.queue(queue).preemption;
  if (!policy.evicts_queued_work()) return false;
  const std::optional<Charges> rest = less_own_victims(queue, priority, charges);
  if (rest && quotas.fits(*rest, UsageView::AfterPreemption)) return quotas.could_fit(charges);
  const QueueId root = quotas.root(queue);
  return policy.borrowers != Scope::Never && root != queue &&
         (quota_tracker_.highest_share(root) > 0 || has_work_without_quota(root)) &&
         may_reclaim(queue, rest ? *rest : charges) && quotas.could_fit(charges);
}

// The charges that remain after every possible victim in the queue itself is evicted, or nothing if
// there is no such victim. An amount may be negative.
std::optional<Charges> CandidateIndex::less_own_victims(QueueId queue, int32_t priority,
                                                        Charges charges) const {
  constexpr int kMaxCandidatesRead = 64;
  const Scope scope = quota_tracker_.quotas().queue(queue).preemption.within;
  int read = 0;
  for (const PreemptionCandidate& candidate : in(queue)) {
    if (scope == Scope::Never || candidate.priority > priority ||
        (candidate.priority == priority && scope != Scope::LowerOrNewer)) {
      break;
    }
    if (++read > kMaxCandidatesRead) return Charges{};
    for (Charge& charge : charges) {
      const auto* held = std::ranges::find(*candidate.charges, charge.cell, &Charge::cell);
      if (held != candidate.charges->end()) charge.amount -= held->amount;
    }
  }
  return read == 0 ? std::nullopt : std::optional(std::move(charges));
}

// The queue or one of its ancestors must have lent what the charges need, or have a smaller share
// than another queue.
bool CandidateIndex::may_reclaim(QueueId queue, const Charges& charges) const {
  QuotaForest& quotas = quota_tracker_.quotas();
  const QueueId top = quotas.top_branch(queue);
  const auto lacks_right = [&](const Charge& charge) {
    return charge.amount > quotas.available(charge.cell, UsageView::AfterPreemption) &&
           quotas.must_borrow(charge, top);
  };
  const auto has_lent = [&](const Charge& charge) {
    return quotas.is_lent(charge.cell) && !quotas.must_borrow(charge, top);
  };
  if (std::ranges::none_of(charges, lacks_right) &&
      (std::ranges::any_of(charges, has_lent) ||
       quotas.ownership(charges, top) != QuotaOwnership::Borrowed))
    return true;
  const PreemptionPolicy& policy = quotas.queue(queue).preemption;
  if (!quotas.is_fair(queue) || !policy.for_fairness) return policy.while_borrowing.has_value();
  const double highest = quota_tracker_.highest_share(quotas.root(queue));
  for (QueueId branch = queue; quotas.parent(branch) != kNone; branch = quotas.parent(branch)) {
    if (quotas.share_with(branch, charges) < highest) return true;
  }
  return false;
}

}  // namespace muster::engine
