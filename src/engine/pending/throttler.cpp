#include "engine/pending/throttler.h"

#include <algorithm>
#include <utility>

namespace muster::engine {
namespace {

void unthrottle(SubQueue& sub_queue) {
  sub_queue.is_throttled = false;
  sub_queue.classes.rewind();
  sub_queue.activate();
}

}  // namespace

void Throttler::begin_cycle(Time now) {
  now_ = now;
  std::erase_if(throttled_, [&](SubQueue* sub_queue) {
    if (budget_of(*sub_queue) == 0) return false;
    unthrottle(*sub_queue);
    return true;
  });
}

void Throttler::release_all() {
  for (SubQueue* sub_queue : throttled_) unthrottle(*sub_queue);
  throttled_.clear();
}

// Work in progress belongs to all tenants, and a strict queue tries only its first gang, so neither
// has a limit.
int64_t Throttler::budget_of(const SubQueue& sub_queue) const {
  const bool is_limited = sub_queue.classes.size() > kMaxUnthrottledClasses && !sub_queue.strict &&
                          sub_queue.classes.first().head().is_new;
  return is_limited ? sub_queue.refusal_budget.remaining(now_) : INT64_MAX;
}

bool Throttler::throttle_if_spent(SubQueue& sub_queue) {
  if (!sub_queue.is_throttled && budget_of(sub_queue) == 0) {
    sub_queue.is_throttled = true;
    throttled_.push_back(&sub_queue);
  }
  return sub_queue.is_throttled;
}

bool Throttler::has_work(uint64_t requeue) const {
  return std::ranges::any_of(throttled_, [&](const SubQueue* sub_queue) {
    return sub_queue->classes.next_active() || !sub_queue->classes.is_requeue_complete() ||
           sub_queue->throttled_requeue != requeue;
  });
}

WorkloadId Throttler::next(uint64_t requeue, const RequeueHints& hints, int64_t& budget) {
  for (size_t left = throttled_.size(); left > 0 && budget > 0; --left) {
    SubQueue& sub_queue = *throttled_.front();
    throttled_.pop_front();
    throttled_.push_back(&sub_queue);
    // One requeue reaches the last class before the next begins, or the last classes would starve.
    ClassQueue& classes = sub_queue.classes;
    if (!classes.next_active() && classes.is_requeue_complete() &&
        std::exchange(sub_queue.throttled_requeue, requeue) != requeue)
      classes.rewind();
    const auto should_retry = [&](EquivalenceClass& one) {
      return hints.should_retry(sub_queue, one);
    };
    if (const EquivalenceClass* found =
            classes.next(sub_queue.throttled_requeue, should_retry, budget))
      return found->head().id;
  }
  return WorkloadId::None;
}

}  // namespace muster::engine
