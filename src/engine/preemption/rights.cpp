#include "engine/preemption/rights.h"

#include <algorithm>

namespace muster::engine {
namespace {

using Cause = Eviction::Cause;
using Reach = PreemptionPolicy::Reach;

// For fairness a victim may lose this much time, and so much more for each hour of the wait.
constexpr Duration kFairLoss = std::chrono::minutes(30);
constexpr int kFairLossPerWait = 2;

// By a fence around the preemptor, or by a queue that spares the victim.
bool is_walled_off(const QuotaForest& quotas, QueueId preemptor, QueueId victim) {
  const auto has_wall = [&](QueueId from, QueueId to, bool Queue::* wall) {
    for (; from != kNone; from = quotas.parent(from)) {
      if (!(quotas.queue(from).*wall)) continue;
      QueueId other = to;
      while (other != kNone && other != from) other = quotas.parent(other);
      return other == kNone;
    }
    return false;
  };
  return has_wall(preemptor, victim, &Queue::fenced) || has_wall(victim, preemptor, &Queue::spared);
}

bool reaches(Reach reach, const Workload& preemptor, const Workload& victim) {
  if (reach == Reach::Never || reach == Reach::Any) return reach == Reach::Any;
  if (reach == Reach::NoHigher) return victim.pod_priority <= preemptor.pod_priority;
  // An increment waits behind its equals, which would take the room back as it came free.
  return victim.priority < preemptor.priority ||
         (reach == Reach::LowerOrNewer && victim.priority == preemptor.priority &&
          victim.created > preemptor.created && !preemptor.is_increment());
}

}  // namespace

bool policy_reaches(const QuotaForest& quotas, const Side& preemptor, const Side& victim) {
  if (!preemptor.spec.preempts || !victim.spec.evictable ||
      is_walled_off(quotas, preemptor.queue, victim.queue))
    return false;
  const bool has_higher_class = preemptor.spec.pod_priority > victim.spec.pod_priority;
  if (preemptor.queue == kNone) return has_higher_class;
  const PreemptionPolicy& policy = quotas.queue(preemptor.queue).preemption;
  if (victim.queue == preemptor.queue) return reaches(policy.within, preemptor.spec, victim.spec);
  const bool reclaims = reaches(policy.borrowers, preemptor.spec, victim.spec);
  if (victim.queue != kNone)
    return reclaims && quotas.root(victim.queue) == quotas.root(preemptor.queue);
  return (has_higher_class && policy.by_pod_priority) ||
         (reclaims && victim.spec.pod_priority <= preemptor.spec.pod_priority);
}

Rights::Rights(const Scene& scene, const Asker& asker)
    : quotas_(scene.treasury.quotas()),
      runners_(scene.runners),
      settings_(scene.settings),
      asker_(asker),
      spec_(asker.side.spec),
      queue_(asker.side.queue),
      policy_(queue_ == kNone ? PreemptionPolicy{} : quotas_.queue(queue_).preemption),
      contest_(scene, spec_, asker.charges) {
  if (asker.moves) thousandths_ = size_of(spec_).thousandths;
  quotas_.charge(asker_.charges, Tense::Future, 1);
}

Rights::~Rights() { quotas_.charge(asker_.charges, Tense::Future, -1); }

bool Rights::has_quota() const {
  return std::ranges::all_of(asker_.charges, [&](const Charge& charge) {
    return quotas_.available(charge.cell, Tense::Future) >= 0;
  });
}

bool Rights::relieves(const Runner& runner) const {
  return std::ranges::any_of(asker_.charges, [&](const Charge& wanted) {
    return quotas_.available(wanted.cell, Tense::Future) < 0 &&
           std::ranges::any_of(
               *runner.charges,
               [&](const Charge& held) {
                 return quotas_.cell(held.cell).pool == quotas_.cell(wanted.cell).pool &&
                        (is_own(runner) || quotas_.cell(held.cell).borrows());
               });
  });
}

std::vector<QueueId> Rights::queues_in_reach() const {
  std::vector<QueueId> queues = {kNone};
  for (QueueId any = 0; asker_.moves && any < quotas_.size(); ++any) queues.push_back(any);
  if (asker_.moves) return queues;
  const bool has_own = asker_.broken_gang != WorkloadId::None && queue_ != kNone;
  if (policy_.within != Reach::Never || has_own) queues.push_back(queue_);
  if (queue_ != kNone && policy_.borrowers == Reach::Never) return queues;
  for (QueueId other = 0; other < quotas_.size(); ++other) {
    if (other != queue_ && (queue_ == kNone || quotas_.root(other) == quotas_.root(queue_)) &&
        (quotas_.borrows(other) || runners_.has_work_without_quota(other))) {
      queues.push_back(other);
    }
  }
  return queues;
}

bool Rights::may_consider(const Runner& runner) {
  // Only what is smaller is moved, so that moves cannot go round.
  if (asker_.moves) {
    return runner.work->since != kNever && runner.work->spec.timing.restartable &&
           runner.thousandths < thousandths_ && runner.priority <= spec_.priority;
  }
  if (is_own_increment(runner)) return true;
  if (spec_.is_increment() && (runner.id == spec_.gang || runner.gang == spec_.gang)) return false;
  // The order of priorities settles most cases without a look at the workload.
  if (runner.queue == kNone && runner.pod_priority > spec_.pod_priority) return false;
  if (!policy_reaches(quotas_, asker_.side, {runner.work->spec, runner.queue})) return false;
  const std::optional<Standing> standing = standing_of(runner);
  // Evicting the work of its own queue or cohort makes its claim on others stronger.
  const bool may_gain_rights =
      !is_own(runner) && queue_ != kNone &&
      (policy_.within != Reach::Never || quotas_.top_branch(queue_) != queue_);
  return standing && (may_gain_rights || cause(runner, *standing));
}

bool Rights::is_own_increment(const Runner& runner) const {
  return runner.gang != WorkloadId::None && runner.gang == asker_.broken_gang;
}

bool Rights::may_evict(const Runner& runner) {
  const std::optional<Standing> standing =
      may_consider(runner) ? standing_of(runner) : std::nullopt;
  return standing && cause(runner, *standing);
}

// The runner's side of the tree, up to where it meets the preemptor's.
QueueId Rights::branch_of(const Runner& runner) const {
  return queue_ == kNone ? quotas_.top_branch(runner.queue)
                         : quotas_.branch_apart(runner.queue, queue_);
}

bool Rights::borrows(CellId cell, QueueId branch) const {
  return cell != kNone && quotas_.must_borrow({cell, 0}, branch);
}

std::optional<Rights::Standing> Rights::standing_of(const Runner& runner) {
  Standing standing;
  if (asker_.moves || runner.queue == kNone || is_own(runner)) return standing;
  const QueueId branch = branch_of(runner);
  for (const auto& [theirs, ours] : contest_.stakes(runner)) {
    const bool is_borrowed = runner.has_no_quota || borrows(theirs, branch);
    (is_borrowed ? standing.borrowed : standing.owned).push_back(ours);
  }
  if (runner.has_no_quota && runner.charges->empty()) standing.borrowed.push_back(kNone);
  if (standing.borrowed.empty()) return std::nullopt;
  if (!is_fair()) return standing;
  standing.share_before = quotas_.share(branch);
  quotas_.charge(*runner.charges, Tense::Future, -1);
  standing.share_after = quotas_.share(branch);
  quotas_.charge(*runner.charges, Tense::Future, 1);
  return standing;
}

std::optional<Cause> Rights::cause(const Runner& runner, const Standing& standing) {
  if (asker_.moves) return Cause::Defragmentation;
  if (is_own_increment(runner)) return Cause::Repair;
  if (queue_ == kNone) return Cause::Priority;
  if (runner.queue == kNone) return cause_for_unqueued(runner);
  if (is_own(runner)) return may_evict_own() ? std::optional(Cause::WithinQueue) : std::nullopt;

  const QueueId branch = quotas_.branch_apart(queue_, runner.queue);
  const auto is_borrowed = [&](CellId cell) { return borrows(cell, branch); };
  if (std::ranges::any_of(standing.owned, is_borrowed)) return std::nullopt;
  if (is_within_quota(branch) && !std::ranges::all_of(standing.borrowed, is_borrowed))
    return Cause::Reclaim;
  // The victim would start again within its quota, and reclaim from this borrower.
  if (standing.borrows_by_growth) return std::nullopt;
  if (is_fair() && policy_.for_fairness)
    return is_fairer(runner, standing, branch) ? std::optional(Cause::Fairness) : std::nullopt;
  const bool outranks = policy_.while_borrowing && runner.priority < spec_.priority &&
                        runner.priority <= policy_.while_borrowing;
  return outranks ? std::optional(Cause::ReclaimWhileBorrowing) : std::nullopt;
}

// It borrows nothing that is short, and has a stated quota for something that it asks for.
bool Rights::is_within_quota(QueueId branch) const {
  const auto is_borrowed = [&](const Charge& charge) { return borrows(charge.cell, branch); };
  return std::ranges::none_of(contest_.shortage(), is_borrowed) &&
         std::ranges::any_of(asker_.charges, [&](const Charge& charge) {
           return !is_borrowed(charge) && quotas_.is_within_nominal(charge);
         });
}

// What it would borrow could be taken back at once, and its victims would have gone for nothing.
bool Rights::may_evict_own() const {
  const bool evicts_while_borrowing = policy_.while_borrowing || quotas_.divides_cluster(queue_) ||
                                      (is_fair() && policy_.borrowers != Reach::Never);
  return evicts_while_borrowing || std::ranges::all_of(contest_.shortage(), [&](Charge charge) {
           return quotas_.is_within_nominal(charge);
         });
}

std::optional<Cause> Rights::cause_for_unqueued(const Runner& runner) const {
  if (policy_.by_pod_priority && runner.pod_priority < spec_.pod_priority) return Cause::Priority;
  const QueueId top = quotas_.top_branch(queue_);
  const bool reclaims =
      is_within_quota(top) && !borrows(quotas_.main_charge(asker_.charges)->cell, top);
  return reclaims ? std::optional(Cause::Reclaim) : std::nullopt;
}

// Each eviction lowers the higher of two shares, so that they cannot go on for ever. It gains
// about as much time as the preemptor has waited, which must be worth what the victim loses.
bool Rights::is_fairer(const Runner& runner, const Standing& standing, QueueId branch) {
  const double share = quotas_.share(branch);
  // An increment that left the victim's queue with the smaller share would be the next to go.
  const bool may_overshoot = settings_.fair_overshoot && !spec_.is_increment();
  if (share >= standing.share_before || (!may_overshoot && share > standing.share_after))
    return false;
  const Duration waited = asker_.now - asker_.waits_since;
  const Duration excess = runner.unsaved(asker_.now) - kFairLoss - waited * kFairLossPerWait;
  if (excess <= Duration::zero()) return true;
  worthwhile_at_ = std::min(worthwhile_at_, asker_.now + excess / (kFairLossPerWait - 1));
  return false;
}

std::vector<double> Rights::shares_of(QueueId queue) const {
  std::vector<double> shares;
  for (; queue != kNone && quotas_.parent(queue) != kNone; queue = quotas_.parent(queue)) {
    shares.insert(shares.begin(), quotas_.share(queue));
  }
  return shares;
}

}  // namespace muster::engine
