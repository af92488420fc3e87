#include "engine/preemption/rights.h"

#include <algorithm>

namespace muster::engine {

using Cause = Eviction::Cause;
using Reach = PreemptionPolicy::Reach;

// What is short is contested. When only room is, all that it asks for is.
Rights::Rights(QuotaForest& quotas, const Settings& settings, const Workload& preemptor,
               QueueId queue, const Charges& charges, bool moves)
    : quotas_(quotas),
      settings_(settings),
      preemptor_(preemptor),
      queue_(queue),
      charges_(charges),
      moves_(moves) {
  if (moves) {
    preemptor.root.for_each_member([&](const Member& member) {
      accelerators_ += member.profile->shape->requests.accelerators();
    });
  }
  const bool fits = quotas.fits(charges, Tense::Future);
  for (const auto& [cell, amount] : charges) {
    if (fits || quotas.available(cell, Tense::Future) < amount) {
      contested_pools_.push_back(quotas.cell(cell).pool);
    }
  }
  quotas_.charge(charges_, Tense::Future, 1);
}

Rights::~Rights() { quotas_.charge(charges_, Tense::Future, -1); }

bool Rights::has_quota() const {
  return std::ranges::all_of(charges_, [&](const Charge& charge) {
    return quotas_.available(charge.cell, Tense::Future) >= 0;
  });
}

bool Rights::relieves(const Runner& runner) const {
  return std::ranges::any_of(charges_, [&](const Charge& wanted) {
    return quotas_.available(wanted.cell, Tense::Future) < 0 &&
           std::ranges::any_of(
               *runner.charges,
               [&](const Charge& held) {
                 return quotas_.cell(held.cell).pool == quotas_.cell(wanted.cell).pool;
               });
  });
}

std::vector<QueueId> Rights::queues_in_reach() const {
  std::vector<QueueId> queues = {kNone};
  for (QueueId any = 0; moves_ && any < quotas_.size(); ++any) queues.push_back(any);
  if (moves_) return queues;
  if (queue_ != kNone) queues.push_back(queue_);
  if (queue_ != kNone && quotas_.queue(queue_).preemption.borrowers == Reach::Never) return queues;
  for (QueueId other = 0; other < quotas_.size(); ++other) {
    if (other != queue_ && (queue_ == kNone || quotas_.root(other) == quotas_.root(queue_)) &&
        quotas_.borrows(other)) {
      queues.push_back(other);
    }
  }
  return queues;
}

bool Rights::may_consider(const Runner& runner) const {
  // Only what is smaller is moved, so that moves cannot go round.
  if (moves_) {
    return runner.work->spec.timing.restartable && runner.accelerators < accelerators_ &&
           runner.priority <= preemptor_.priority;
  }
  if (is_walled_off(runner)) return false;
  if (queue_ == kNone || runner.queue == kNone) {
    return preemptor_.preempts && runner.pod_priority < preemptor_.pod_priority &&
           (runner.queue == kNone || quotas_.parent(runner.queue) != kNone);
  }
  if (quotas_.root(runner.queue) != quotas_.root(queue_)) return false;
  const PreemptionPolicy& policy = quotas_.queue(queue_).preemption;
  const Reach reach = runner.queue == queue_ ? policy.within : policy.borrowers;
  if (reach == Reach::Never || reach == Reach::Any) return reach == Reach::Any;
  if (reach == Reach::NoHigher) return runner.pod_priority <= preemptor_.pod_priority;
  return runner.priority < preemptor_.priority ||
         (reach == Reach::LowerOrNewer && runner.priority == preemptor_.priority &&
          runner.work->spec.created > preemptor_.created);
}

// By a fence around the preemptor, or by a queue that spares the runner.
bool Rights::is_walled_off(const Runner& runner) const {
  const auto has_wall = [&](QueueId from, QueueId to, bool Queue::* wall) {
    for (; from != kNone; from = quotas_.parent(from)) {
      if (!(quotas_.queue(from).*wall)) continue;
      QueueId other = to;
      while (other != kNone && other != from) other = quotas_.parent(other);
      return other == kNone;
    }
    return false;
  };
  return has_wall(queue_, runner.queue, &Queue::fenced) ||
         has_wall(runner.queue, queue_, &Queue::spared);
}

bool Rights::would_fall_short(const Runner& runner) const {
  return std::ranges::any_of(*runner.charges, [&](const Charge& charge) {
    const QuotaForest::Cell& cell = quotas_.cell(charge.cell);
    return is_contested(charge.cell) && cell.borrows() &&
           cell.use(Tense::Future) - charge.amount < cell.entitled;
  });
}

bool Rights::is_contested(CellId cell) const {
  return queue_ == kNone || std::ranges::count(contested_pools_, quotas_.cell(cell).pool) > 0;
}

bool Rights::borrows_contested(const Runner& runner, QueueId up_to) const {
  return std::ranges::any_of(*runner.charges, [&](const Charge& charge) {
    if (!is_contested(charge.cell)) return false;
    const QuotaForest::Cell* cell = &quotas_.cell(charge.cell);
    while (cell->borrows() && cell->queue != up_to) cell = &quotas_.cell(cell->parent);
    return cell->borrows();
  });
}

std::optional<Rights::Standing> Rights::standing_of(const Runner& runner) {
  if (moves_ || !is_rival(runner)) return Standing{};
  const QueueId branch =
      queue_ == kNone ? runner.queue : quotas_.branch_apart(runner.queue, queue_);
  if (!borrows_contested(runner, branch)) return std::nullopt;
  if (queue_ != kNone && quotas_.queue(queue_).preemption.spares_entitlement &&
      would_fall_short(runner)) {
    return std::nullopt;
  }
  if (!is_fair()) return Standing{};
  Standing standing{.share_before = quotas_.share(branch)};
  quotas_.charge(*runner.charges, Tense::Future, -1);
  standing.share_after = quotas_.share(branch);
  quotas_.charge(*runner.charges, Tense::Future, 1);
  return standing;
}

// Whether the preemptor's queue, or one above it up to that one, borrows none of what it asks for.
bool Rights::is_entitled(QueueId up_to) const {
  return std::ranges::all_of(charges_, [&](const Charge& charge) {
    const QuotaForest::Cell* cell = &quotas_.cell(charge.cell);
    while (cell->borrows() && cell->queue != up_to) cell = &quotas_.cell(cell->parent);
    return !cell->borrows();
  });
}

std::optional<Cause> Rights::cause(const Runner& runner, const Standing& standing) const {
  if (moves_) return Cause::Defragmentation;
  if (queue_ == kNone || runner.queue == kNone) return Cause::Priority;
  if (runner.queue == queue_) return Cause::WithinQueue;
  const QueueId branch = quotas_.branch_apart(queue_, runner.queue);
  if (is_fair() && quotas_.queue(queue_).preemption.for_fairness) {
    // Each eviction lowers the higher of two shares, so that they cannot go on for ever.
    const double share = quotas_.share(branch);
    if (share >= standing.share_before) return std::nullopt;
    if (is_entitled(queue_)) return Cause::Reclaim;
    const bool fair = settings_.fair_overshoot || share <= standing.share_after;
    return fair ? std::optional(Cause::Fairness) : std::nullopt;
  }
  if (is_entitled(branch)) return Cause::Reclaim;
  const std::optional<int32_t>& threshold = quotas_.queue(queue_).preemption.while_borrowing;
  const bool outranked =
      threshold && runner.priority < preemptor_.priority && runner.priority <= threshold;
  return outranked ? std::optional(Cause::ReclaimWhileBorrowing) : std::nullopt;
}

std::vector<double> Rights::shares_of(QueueId queue) const {
  std::vector<double> shares;
  for (; quotas_.parent(queue) != kNone; queue = quotas_.parent(queue)) {
    shares.insert(shares.begin(), quotas_.share(queue));
  }
  return shares;
}

}  // namespace muster::engine
