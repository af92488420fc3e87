#include "engine/preemption/runners.h"

#include <algorithm>

namespace muster::engine {
namespace {

using Reach = PreemptionPolicy::Reach;

template <typename Counts>
void adjust(Counts& counts, int32_t priority, int sign) {
  if ((counts[priority] += sign) == 0) counts.erase(priority);
}

template <typename Counts>
bool has_below(const Counts& counts, int64_t priority) {
  return !counts.empty() && counts.begin()->first < priority;
}

}  // namespace

Runners::Field& Runners::field(QueueId queue) {
  const size_t index = queue == kNone ? 0 : size_t{queue} + 1;
  if (index >= fields_.size()) fields_.resize(index + 1);
  return fields_[index];
}

const absl::btree_set<Runner>& Runners::in(QueueId queue) const {
  static const absl::btree_set<Runner> none;
  const size_t index = queue == kNone ? 0 : size_t{queue} + 1;
  return index < fields_.size() ? fields_[index].runners : none;
}

void Runners::add(const Runner& runner) {
  field(runner.queue).runners.insert(runner);
  adjust(runner.queue == kNone ? unqueued_pod_priorities_ : queued_pod_priorities_,
         runner.pod_priority, 1);
  improve_prospects(runner);
}

// Its queue then has a better claim.
void Runners::remove(const Runner& runner) {
  field(runner.queue).runners.erase(runner);
  ++field(runner.queue).prospects;
  adjust(runner.queue == kNone ? unqueued_pod_priorities_ : queued_pod_priorities_,
         runner.pod_priority, -1);
}

void Runners::improve_prospects(const Runner& runner) {
  ++field(runner.queue).prospects;
  const QuotaForest& quotas = treasury_.quotas();
  if (runner.queue != kNone && quotas.share(runner.queue) > 0)
    ++field(quotas.root(runner.queue)).rival_prospects;
}

uint64_t Runners::prospects(QueueId queue) const {
  const auto at = [&](QueueId id) {
    return size_t{id} + 1 < fields_.size() ? &fields_[id + 1] : nullptr;
  };
  const Field* own = at(queue);
  const Field* root = at(treasury_.quotas().root(queue));
  return fields_[0].prospects + (own ? own->prospects : 0) + (root ? root->rival_prospects : 0);
}

bool Runners::may_yield_to(QueueId queue, int32_t pod_priority) const {
  return has_below(unqueued_pod_priorities_, pod_priority) ||
         (queue == kNone && has_below(queued_pod_priorities_, pod_priority));
}

bool Runners::may_yield_quota_to(QueueId queue, int32_t priority, const Charges& charges) const {
  const QuotaForest& quotas = treasury_.quotas();
  const PreemptionPolicy& policy = quotas.queue(queue).preemption;
  if (policy.within == Reach::Never && policy.borrowers == Reach::Never) return false;
  const Charges rest = less_own_victims(queue, priority, charges);
  if (rest != charges && quotas.fits(rest, Tense::Future)) return quotas.could_fit(charges);
  return policy.borrowers != Reach::Never && quotas.parent(queue) != kNone &&
         treasury_.highest_share(quotas.root(queue)) > 0 && has_claim(queue, rest) &&
         quotas.could_fit(charges);
}

// What is left to find once the queue's own work has given way. An amount may fall below zero.
Charges Runners::less_own_victims(QueueId queue, int32_t priority, Charges charges) const {
  constexpr int kMostRead = 64;
  const Reach reach = treasury_.quotas().queue(queue).preemption.within;
  int read = 0;
  for (const Runner& runner : in(queue)) {
    if (reach == Reach::Never || runner.priority > priority ||
        (runner.priority == priority && reach != Reach::LowerOrNewer)) {
      break;
    }
    if (++read > kMostRead) return {};
    for (Charge& charge : charges) {
      const auto* held = std::ranges::find(*runner.charges, charge.cell, &Charge::cell);
      if (held != runner.charges->end()) charge.amount -= held->amount;
    }
  }
  return charges;
}

// Some branch on its way up must be within its own, or have a smaller share than another.
bool Runners::has_claim(QueueId queue, const Charges& charges) const {
  QuotaForest& quotas = treasury_.quotas();
  const PreemptionPolicy& policy = quotas.queue(queue).preemption;
  if (!quotas.is_fair(queue) && policy.while_borrowing) return true;
  const bool by_share = quotas.is_fair(queue) && policy.for_fairness;
  const double highest = treasury_.highest_share(quotas.root(queue));
  int height = by_share ? 0 : quotas.borrowing_height(charges);
  for (QueueId branch = queue; quotas.parent(branch) != kNone; branch = quotas.parent(branch)) {
    if (by_share ? quotas.share_with(branch, charges) < highest : height-- <= 0) return true;
  }
  return false;
}

}  // namespace muster::engine
