#include "engine/preemption/runners.h"

#include <algorithm>

namespace muster::engine {
namespace {

using Reach = PreemptionPolicy::Reach;

// Of a pod's cores, so that no sum overflows.
constexpr int64_t kMostCounted = 1'000'000;

template <typename Counts>
void adjust(Counts& counts, int32_t priority, int sign) {
  if ((counts[priority] += sign) == 0) counts.erase(priority);
}

template <typename Counts>
bool has_below(const Counts& counts, int64_t priority) {
  return !counts.empty() && counts.begin()->first < priority;
}

}  // namespace

Size size_of(const Workload& workload) {
  Size size;
  AcceleratorCount count;
  workload.root.for_each_pod_set([&](const Group& pod_set) {
    const PodShape& shape = *pod_set.members[0].profile->shape;
    const int64_t pods = std::ssize(pod_set.members);
    size.pods += pods;
    count.add(shape, pods);
    if (shape.thousandths() == 0) size.weight += weight_of(shape) * pods;
  });
  size.thousandths = count.thousandths();
  size.weight += size.thousandths;
  return size;
}

int64_t weight_of(const PodShape& shape) {
  const int64_t devices = shape.thousandths();
  return devices > 0 ? devices : std::clamp<int64_t>(shape.requests[kCpu] / 1000, 1, kMostCounted);
}

Loss& Loss::operator+=(const Loss& other) {
  worth = std::max(worth, other.worth);
  work += other.work;
  victims += other.victims;
  weight += other.weight;
  return *this;
}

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

const Runner* Runners::cheapest_in(QueueId queue, Time now,
                                   absl::FunctionRef<bool(const Runner&)> accepts) const {
  const absl::btree_set<Runner>& runners = in(queue);
  const Runner* best = nullptr;
  for (auto next = runners.begin(); next != runners.end();) {
    const Runner& runner = *next++;
    if (best && runner.worth() > best->worth()) break;
    const bool is_cheaper = !best || Cheaper{now}(&runner, best);
    if (is_cheaper && !accepts(runner)) continue;
    if (is_cheaper) best = &runner;
    if (runner.checkpoints.interval > Duration::zero() || runner.checkpoints.stamped > now)
      continue;
    // The rest of its kind lose more.
    next = runners.lower_bound(
        {runner.priority, runner.gang, runner.weight, {.interval = Duration(1)}, kNever});
  }
  return best;
}

bool Runners::has_work_without_quota(QueueId queue) const {
  return size_t{queue} + 1 < fields_.size() && fields_[queue + 1].without_quota > 0;
}

bool Runners::may_be_borrower(const Runner& runner) const {
  return runner.queue != kNone &&
         (runner.has_no_quota || treasury_.quotas().share(runner.queue) > 0);
}

void Runners::count(const Runner& runner, int sign) {
  adjust(runner.queue == kNone ? unqueued_pod_priorities_ : queued_pod_priorities_,
         runner.pod_priority, sign);
  if (!runner.has_no_quota) return;
  field(runner.queue).without_quota += sign;
  field(treasury_.quotas().root(runner.queue)).without_quota += sign;
}

void Runners::add(const Runner& runner) {
  field(runner.queue).runners.insert(runner);
  count(runner, 1);
  improve_prospects(runner);
}

// Its queue then has a better claim, and so have the others below a cohort that it shares.
void Runners::remove(const Runner& runner) {
  field(runner.queue).runners.erase(runner);
  ++field(runner.queue).prospects;
  const QuotaForest& quotas = treasury_.quotas();
  if (runner.queue != kNone && quotas.top_branch(runner.queue) != runner.queue)
    ++field(quotas.root(runner.queue)).rival_prospects;
  count(runner, -1);
}

void Runners::improve_prospects(const Runner& runner) {
  ++field(runner.queue).prospects;
  if (may_be_borrower(runner)) ++field(treasury_.quotas().root(runner.queue)).rival_prospects;
}

uint64_t Runners::prospects(QueueId queue) const {
  const auto at = [&](QueueId id) {
    return size_t{id} + 1 < fields_.size() ? &fields_[id + 1] : nullptr;
  };
  const Field* own = at(queue);
  const Field* root = at(treasury_.quotas().root(queue));
  return fields_[0].prospects + (own ? own->prospects : 0) + (root ? root->rival_prospects : 0);
}

bool Runners::may_yield_to(QueueId queue, int32_t pod_priority, bool is_within_quota) const {
  if (queue == kNone) {
    return has_below(unqueued_pod_priorities_, pod_priority) ||
           has_below(queued_pod_priorities_, pod_priority);
  }
  const PreemptionPolicy& policy = treasury_.quotas().queue(queue).preemption;
  if (is_within_quota && policy.borrowers != Reach::Never)
    return has_below(unqueued_pod_priorities_, int64_t{pod_priority} + 1);
  return policy.by_pod_priority && has_below(unqueued_pod_priorities_, pod_priority);
}

bool Runners::may_yield_quota_to(QueueId queue, int32_t priority, const Charges& charges) const {
  const QuotaForest& quotas = treasury_.quotas();
  const PreemptionPolicy& policy = quotas.queue(queue).preemption;
  if (!policy.evicts_queued_work()) return false;
  const std::optional<Charges> rest = less_own_victims(queue, priority, charges);
  if (rest && quotas.fits(*rest, Tense::Future)) return quotas.could_fit(charges);
  const QueueId root = quotas.root(queue);
  return policy.borrowers != Reach::Never && root != queue &&
         (treasury_.highest_share(root) > 0 || has_work_without_quota(root)) &&
         has_claim(queue, rest ? *rest : charges) && quotas.could_fit(charges);
}

// What is left to find once the queue's own work has given way; nothing if none would. An amount
// may fall below zero.
std::optional<Charges> Runners::less_own_victims(QueueId queue, int32_t priority,
                                                 Charges charges) const {
  constexpr int kMostRead = 64;
  const Reach reach = treasury_.quotas().queue(queue).preemption.within;
  int read = 0;
  for (const Runner& runner : in(queue)) {
    if (reach == Reach::Never || runner.priority > priority ||
        (runner.priority == priority && reach != Reach::LowerOrNewer)) {
      break;
    }
    if (++read > kMostRead) return Charges{};
    for (Charge& charge : charges) {
      const auto* held = std::ranges::find(*runner.charges, charge.cell, &Charge::cell);
      if (held != runner.charges->end()) charge.amount -= held->amount;
    }
  }
  return read == 0 ? std::nullopt : std::optional(std::move(charges));
}

// Some branch on its way up must have lent what it asks for, or have a smaller share than another.
bool Runners::has_claim(QueueId queue, const Charges& charges) const {
  QuotaForest& quotas = treasury_.quotas();
  const QueueId top = quotas.top_branch(queue);
  const auto lacks_right = [&](const Charge& charge) {
    return charge.amount > quotas.available(charge.cell, Tense::Future) &&
           quotas.must_borrow(charge, top);
  };
  const auto has_lent = [&](const Charge& charge) {
    return quotas.is_lent(charge.cell) && !quotas.must_borrow(charge, top);
  };
  if (std::ranges::none_of(charges, lacks_right) &&
      (std::ranges::any_of(charges, has_lent) || quotas.tenure(charges, top) != Tenure::Borrowed))
    return true;
  const PreemptionPolicy& policy = quotas.queue(queue).preemption;
  if (!quotas.is_fair(queue) || !policy.for_fairness) return policy.while_borrowing.has_value();
  const double highest = treasury_.highest_share(quotas.root(queue));
  for (QueueId branch = queue; quotas.parent(branch) != kNone; branch = quotas.parent(branch)) {
    if (quotas.share_with(branch, charges) < highest) return true;
  }
  return false;
}

}  // namespace muster::engine
