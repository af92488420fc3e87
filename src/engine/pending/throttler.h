#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>

#include "engine/pending/requeue_hints.h"
#include "engine/pending/sub_queue.h"

namespace muster::engine {

// Keeps one tenant's backlog from delaying the others. A sub-queue with very many equivalence
// classes may spend only so many steps in each second on refusals. After that it is *throttled*,
// and is tried only when no other sub-queue has work.
class Throttler {
 public:
  // A sub-queue with no more classes than this is never throttled.
  static constexpr size_t kMaxUnthrottledClasses = 1000;

  // Releases the sub-queues that have a budget again.
  void begin_cycle(Time now);
  void release_all();

  // The steps that the sub-queue may still spend in this second.
  int64_t budget_of(const SubQueue& sub_queue) const;
  void spend(SubQueue& sub_queue, int64_t steps) const {
    sub_queue.refusal_budget.spend(steps, now_);
  }
  // Throttles the sub-queue if it has spent its budget. Returns whether it is throttled.
  bool throttle_if_spent(SubQueue& sub_queue);

  // `requeue` is the number of the latest requeue.
  bool has_work(uint64_t requeue) const;
  // The next workload to try, from the throttled sub-queues in turn; None if the budget runs out.
  WorkloadId next(uint64_t requeue, const RequeueHints& hints, int64_t& budget);

 private:
  std::deque<SubQueue*> throttled_;
  Time now_ = {};
};

}  // namespace muster::engine
