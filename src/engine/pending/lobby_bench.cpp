// How one tenant's crowd is kept from delaying the others.
#include <algorithm>

#include "engine/pending/scheduling_queue.h"

namespace muster::engine {

// Entitled work is everybody's, and a strict queue tries only its first.
bool SchedulingQueue::is_crowded(const SubQueue& sub_queue) {
  if (sub_queue.classes.size() <= kMaxUnthrottledClasses) return false;
  const bool is_entitled = !sub_queue.classes.first().head().is_new;
  return !is_entitled && !sub_queue.strict;
}

bool SchedulingQueue::has_overspent(const SubQueue& sub_queue) const {
  return is_crowded(sub_queue) && sub_queue.refusals.remaining(now_) == 0;
}

EquivalenceClass* SchedulingQueue::offer_around(SubQueue& sub_queue) {
  const int64_t allowed = is_crowded(sub_queue) ? sub_queue.refusals.remaining(now_) : INT64_MAX;
  int64_t left = allowed;
  EquivalenceClass* equivalence_class = sub_queue.classes.next(
      offer_, [&](EquivalenceClass& one) { return has_hope(sub_queue, one); }, left);
  if (left < allowed) sub_queue.refusals.spend(allowed - left, now_);
  return equivalence_class;
}

bool SchedulingQueue::must_sit_out(SubQueue& sub_queue) {
  if (!sub_queue.is_throttled && has_overspent(sub_queue)) {
    sub_queue.is_throttled = true;
    bench_.push_back(&sub_queue);
  }
  return sub_queue.is_throttled;
}

void SchedulingQueue::clear_bench(bool wholly) {
  std::erase_if(bench_, [&](SubQueue* sub_queue) {
    if (!wholly && has_overspent(*sub_queue)) return false;
    sub_queue->is_throttled = false;
    sub_queue->classes.rewind();
    sub_queue->activate();
    return true;
  });
}

bool SchedulingQueue::has_throttled_work() const {
  return std::ranges::any_of(bench_, [&](const SubQueue* sub_queue) {
    return sub_queue->classes.next_active() || !sub_queue->classes.is_requeue_complete() ||
           sub_queue->bench_offer != offer_;
  });
}

// One offer reaches the last line before the next begins, or the lines at the back would starve.
WorkloadId SchedulingQueue::next_throttled(int64_t& budget) {
  for (size_t left = bench_.size(); left > 0 && budget > 0; --left) {
    SubQueue& sub_queue = *bench_.front();
    bench_.pop_front();
    bench_.push_back(&sub_queue);
    if (!sub_queue.classes.next_active() && sub_queue.classes.is_requeue_complete() &&
        std::exchange(sub_queue.bench_offer, offer_) != offer_) {
      sub_queue.classes.rewind();
    }
    const auto hope = [&](EquivalenceClass& equivalence_class) {
      return has_hope(sub_queue, equivalence_class);
    };
    if (const EquivalenceClass* equivalence_class =
            sub_queue.classes.next(sub_queue.bench_offer, hope, budget))
      return equivalence_class->head().id;
  }
  return WorkloadId::None;
}

}  // namespace muster::engine
