#include "engine/preemption/preemption_rules.h"

#include <algorithm>

namespace muster::engine {
namespace {

using Cause = Eviction::Cause;
using Scope = PreemptionPolicy::Scope;

// A fair-sharing eviction may cost its victim this much unsaved time, plus a multiple of the time
// that the preemptor has waited.
constexpr Duration kFairLoss = std::chrono::minutes(30);
constexpr int kFairLossPerWait = 2;

// Whether a `fenced` queue around the preemptor, or a `shielded` one around the victim, separates
// the two.
bool is_across_fence(const QuotaForest& quotas, QueueId preemptor, QueueId victim) {
  const auto has_fence = [&](QueueId from, QueueId to, bool Queue::* fence) {
    for (; from != kNone; from = quotas.parent(from)) {
      if (!(quotas.queue(from).*fence)) continue;
      QueueId other = to;
      while (other != kNone && other != from) other = quotas.parent(other);
      return other == kNone;
    }
    return false;
  };
  return has_fence(preemptor, victim, &Queue::fenced) ||
         has_fence(victim, preemptor, &Queue::shielded);
}

bool is_in_scope(Scope scope, const Workload& preemptor, const Workload& victim) {
  if (scope == Scope::Never || scope == Scope::Any) return scope == Scope::Any;
  if (scope == Scope::NoHigher) return victim.pod_priority <= preemptor.pod_priority;
  // An increment queues behind gangs of its priority, which would retake the capacity as it came
  // free. So it never evicts them.
  return victim.priority < preemptor.priority ||
         (scope == Scope::LowerOrNewer && victim.priority == preemptor.priority &&
          victim.created > preemptor.created && !preemptor.is_increment());
}

}  // namespace

bool policy_allows(const QuotaForest& quotas, const PreemptionParty& preemptor,
                   const PreemptionParty& victim) {
  if (!preemptor.spec.preempts || !victim.spec.evictable ||
      is_across_fence(quotas, preemptor.queue, victim.queue))
    return false;
  const bool has_higher_class = preemptor.spec.pod_priority > victim.spec.pod_priority;
  if (preemptor.queue == kNone) return has_higher_class;
  const PreemptionPolicy& policy = quotas.queue(preemptor.queue).preemption;
  if (victim.queue == preemptor.queue)
    return is_in_scope(policy.within, preemptor.spec, victim.spec);
  const bool reclaims = is_in_scope(policy.borrowers, preemptor.spec, victim.spec);
  if (victim.queue != kNone)
    return reclaims && quotas.root(victim.queue) == quotas.root(preemptor.queue);
  return (has_higher_class && policy.by_pod_priority) ||
         (reclaims && victim.spec.pod_priority <= preemptor.spec.pod_priority);
}

PreemptionRules::PreemptionRules(const SchedulingContext& context, const Preemptor& preemptor)
    : quota_tracker_(context.quota_tracker),
      quotas_(context.quota_tracker.quotas()),
      candidates_(context.candidates),
      settings_(context.settings),
      preemptor_(preemptor),
      spec_(preemptor.party.spec),
      queue_(preemptor.party.queue),
      policy_(queue_ == kNone ? PreemptionPolicy{} : quotas_.queue(queue_).preemption),
      contended_(context, spec_, preemptor.charges) {
  if (preemptor.moves) thousandths_ = size_of(spec_).thousandths;
  quotas_.charge(preemptor_.charges, UsageView::AfterPreemption, 1);
}

PreemptionRules::~PreemptionRules() {
  quotas_.charge(preemptor_.charges, UsageView::AfterPreemption, -1);
}

bool PreemptionRules::has_quota() const {
  return std::ranges::all_of(preemptor_.charges, [&](const Charge& charge) {
    return quotas_.available(charge.cell, UsageView::AfterPreemption) >= 0;
  });
}

bool PreemptionRules::frees_needed_quota(const PreemptionCandidate& candidate) const {
  return std::ranges::any_of(preemptor_.charges, [&](const Charge& wanted) {
    return quotas_.available(wanted.cell, UsageView::AfterPreemption) < 0 &&
           std::ranges::any_of(
               *candidate.charges,
               [&](const Charge& held) {
                 return quotas_.cell(held.cell).pool == quotas_.cell(wanted.cell).pool &&
                        (is_own(candidate) || quotas_.cell(held.cell).borrows());
               });
  });
}

bool PreemptionRules::is_borrower() const {
  const Charge* main = quotas_.main_charge(preemptor_.charges);
  return main && borrows(main->cell, quotas_.top_branch(queue_));
}

std::vector<QueueId> PreemptionRules::queues_besides_borrowers() const {
  const bool has_own = preemptor_.partial_gang != WorkloadId::None && queue_ != kNone;
  if (policy_.within != Scope::Never || has_own) return {kNone, queue_};
  return {kNone};
}

std::optional<std::vector<QueueId>> PreemptionRules::fairest_victim_queues() {
  constexpr int kMostTaken = 8;
  constexpr int kMostRead = 64;
  constexpr int kFewBorrowers = 16;
  if (preemptor_.moves || !is_fair() || policy_.borrowers == Scope::Never) return std::nullopt;
  const auto borrowers = quota_tracker_.borrowers(quotas_.root(queue_));
  if (std::ranges::next(borrowers.begin(), kFewBorrowers, borrowers.end()) == borrowers.end())
    return std::nullopt;
  std::vector<QueueId> queues = queues_besides_borrowers();
  const size_t last = queues.size() + kMostTaken;
  const bool goes_by_share = is_borrower() && policy_.for_fairness;
  const double own_share = quotas_.share(quotas_.top_branch(queue_));
  const auto is_victim = [&](const PreemptionCandidate& one) {
    return (!goes_by_share || is_worthwhile(one)) && may_evict(one);
  };
  for (const QueueId other : borrowers | std::views::take(kMostRead)) {
    if (goes_by_share && quotas_.share(other) <= std::min(own_share, quotas_.share(queue_))) break;
    if (other != queue_ && std::ranges::any_of(candidates_.in(other), is_victim))
      queues.push_back(other);
    if (queues.size() == last) break;
  }
  return queues;
}

std::vector<QueueId> PreemptionRules::victim_queues() const {
  if (preemptor_.moves) {
    std::vector<QueueId> all = {kNone};
    for (QueueId any = 0; any < quotas_.size(); ++any) all.push_back(any);
    return all;
  }
  std::vector<QueueId> queues = queues_besides_borrowers();
  if (queue_ != kNone && policy_.borrowers == Scope::Never) return queues;
  for (QueueId other = 0; other < quotas_.size(); ++other) {
    if (other != queue_ && (queue_ == kNone || quotas_.root(other) == quotas_.root(queue_)) &&
        (quotas_.borrows(other) || candidates_.has_work_without_quota(other))) {
      queues.push_back(other);
    }
  }
  return queues;
}

std::vector<QueueId> PreemptionRules::with_ground(std::vector<QueueId> queues) const {
  if (preemptor_.moves || queue_ == kNone || is_within_quota(queue_)) return queues;
  const bool goes_by_share = is_fair() && policy_.for_fairness;
  const double share = quotas_.share(queue_);
  std::erase_if(queues, [&](QueueId other) {
    // Against a queue outside the cohort, victims in the cohort can give the preemptor a ground.
    if (other == kNone || other == queue_ ||
        quotas_.branch_below_common_ancestor(queue_, other) != queue_)
      return false;
    return goes_by_share
               ? share >= quotas_.share(quotas_.branch_below_common_ancestor(other, queue_))
               : !policy_.while_borrowing;
  });
  return queues;
}

bool PreemptionRules::may_consider(const PreemptionCandidate& candidate, bool with_own_work) {
  // Only smaller workloads are moved, so that moves cannot form a cycle.
  if (preemptor_.moves) {
    return candidate.workload->started_at != kNever &&
           candidate.workload->spec.timing.restartable && candidate.thousandths < thousandths_ &&
           candidate.priority <= spec_.priority;
  }
  if (is_own_increment(candidate)) return true;
  if (spec_.is_increment() && (candidate.id == spec_.gang || candidate.gang == spec_.gang))
    return false;
  // Comparing priorities decides most cases without reading the workload.
  if (candidate.queue == kNone && candidate.pod_priority > spec_.pod_priority) return false;
  if (!policy_allows(quotas_, preemptor_.party, {candidate.workload->spec, candidate.queue}))
    return false;
  const std::optional<VictimQuota> quota = quota_of(candidate);
  // Evicting workloads of its own queue or cohort can give the preemptor the right to evict others.
  const bool may_gain_rights =
      !is_own(candidate) && queue_ != kNone &&
      ((with_own_work && policy_.within != Scope::Never) || quotas_.top_branch(queue_) != queue_);
  return quota && (may_gain_rights || cause(candidate, *quota));
}

bool PreemptionRules::is_own_increment(const PreemptionCandidate& candidate) const {
  return candidate.gang != WorkloadId::None && candidate.gang == preemptor_.partial_gang;
}

bool PreemptionRules::may_evict(const PreemptionCandidate& candidate) {
  const std::optional<VictimQuota> quota =
      may_consider(candidate) ? quota_of(candidate) : std::nullopt;
  return quota && cause(candidate, *quota);
}

// The candidate's highest ancestor queue that does not also contain the preemptor.
QueueId PreemptionRules::branch_of(const PreemptionCandidate& candidate) const {
  return queue_ == kNone ? quotas_.top_branch(candidate.queue)
                         : quotas_.branch_below_common_ancestor(candidate.queue, queue_);
}

bool PreemptionRules::borrows(CellId cell, QueueId branch) const {
  return cell != kNone && quotas_.must_borrow({cell, 0}, branch);
}

std::optional<PreemptionRules::VictimQuota> PreemptionRules::quota_of(
    const PreemptionCandidate& candidate) {
  VictimQuota quota;
  if (preemptor_.moves || candidate.queue == kNone || is_own(candidate)) return quota;
  const QueueId branch = branch_of(candidate);
  for (const auto& [theirs, ours] : contended_.contended_with(candidate)) {
    const bool is_borrowed = candidate.has_no_quota || borrows(theirs, branch);
    (is_borrowed ? quota.borrowed : quota.owned).push_back(ours);
  }
  if (candidate.has_no_quota && candidate.charges->empty()) quota.borrowed.push_back(kNone);
  if (quota.borrowed.empty()) return std::nullopt;
  if (!is_fair()) return quota;
  quota.share_before = quotas_.share(branch);
  quotas_.charge(*candidate.charges, UsageView::AfterPreemption, -1);
  quota.share_after = quotas_.share(branch);
  quotas_.charge(*candidate.charges, UsageView::AfterPreemption, 1);
  return quota;
}

std::optional<Cause> PreemptionRules::cause(const PreemptionCandidate& candidate,
                                            const VictimQuota& quota) {
  if (preemptor_.moves) return Cause::Defragmentation;
  if (is_own_increment(candidate)) return Cause::Repair;
  if (queue_ == kNone) return Cause::Priority;
  if (candidate.queue == kNone) return cause_for_unqueued(candidate);
  if (is_own(candidate)) return may_evict_own() ? std::optional(Cause::WithinQueue) : std::nullopt;

  const QueueId branch = quotas_.branch_below_common_ancestor(queue_, candidate.queue);
  const auto is_borrowed = [&](CellId cell) { return borrows(cell, branch); };
  if (std::ranges::any_of(quota.owned, is_borrowed)) return std::nullopt;
  if (is_within_quota(branch) && !std::ranges::all_of(quota.borrowed, is_borrowed))
    return Cause::Reclaim;
  // The victim would restart within its quota, and then reclaim from this preemptor, which borrows.
  if (quota.borrows_by_growth) return std::nullopt;
  if (is_fair() && policy_.for_fairness)
    return is_fairer(candidate, quota, branch) ? std::optional(Cause::Fairness) : std::nullopt;
  const bool outranks = policy_.while_borrowing && candidate.priority < spec_.priority &&
                        candidate.priority <= policy_.while_borrowing;
  return outranks ? std::optional(Cause::ReclaimWhileBorrowing) : std::nullopt;
}

// Whether the preemptor borrows none of the resources that are short, and has a nominal quota for
// something that it requests.
bool PreemptionRules::is_within_quota(QueueId branch) const {
  const auto is_borrowed = [&](const Charge& charge) { return borrows(charge.cell, branch); };
  return std::ranges::none_of(contended_.shortage(), is_borrowed) &&
         std::ranges::any_of(preemptor_.charges, [&](const Charge& charge) {
           return !is_borrowed(charge) && quotas_.is_within_nominal(charge);
         });
}

// A preemptor that would borrow could be evicted at once, and its victims would have gone for
// nothing.
bool PreemptionRules::may_evict_own() const {
  const bool evicts_while_borrowing = policy_.while_borrowing || quotas_.divides_cluster(queue_) ||
                                      (is_fair() && policy_.borrowers != Scope::Never);
  return evicts_while_borrowing || std::ranges::all_of(contended_.shortage(), [&](Charge charge) {
           return quotas_.is_within_nominal(charge);
         });
}

std::optional<Cause> PreemptionRules::cause_for_unqueued(
    const PreemptionCandidate& candidate) const {
  if (policy_.by_pod_priority && candidate.pod_priority < spec_.pod_priority)
    return Cause::Priority;
  const QueueId top = quotas_.top_branch(queue_);
  const bool reclaims =
      is_within_quota(top) && !borrows(quotas_.main_charge(preemptor_.charges)->cell, top);
  return reclaims ? std::optional(Cause::Reclaim) : std::nullopt;
}

// Each eviction lowers the higher of two shares, so evictions cannot go on for ever.
bool PreemptionRules::is_fairer(const PreemptionCandidate& candidate, const VictimQuota& quota,
                                QueueId branch) {
  const double share = quotas_.share(branch);
  // An increment that left the victim's queue with the smaller share would itself be evicted next.
  const bool may_overshoot = settings_.fair_overshoot && !spec_.is_increment();
  if (share >= quota.share_before || (!may_overshoot && share > quota.share_after)) return false;
  return is_worthwhile(candidate);
}

// The preemptor gains about as much time as it has waited, which must be worth what the victim
// loses.
bool PreemptionRules::is_worthwhile(const PreemptionCandidate& candidate) {
  const Duration waited = preemptor_.now - preemptor_.waiting_since;
  const Duration excess = candidate.unsaved(preemptor_.now) - kFairLoss - waited * kFairLossPerWait;
  if (excess <= Duration::zero()) return true;
  worthwhile_at_ = std::min(worthwhile_at_, preemptor_.now + excess / (kFairLossPerWait - 1));
  return false;
}

absl::InlinedVector<double, 4> PreemptionRules::shares_of(QueueId queue) const {
  absl::InlinedVector<double, 4> shares;
  for (; queue != kNone && quotas_.parent(queue) != kNone; queue = quotas_.parent(queue)) {
    shares.insert(shares.begin(), quotas_.share(queue));
  }
  return shares;
}

}  // namespace muster::engine
