#include "service/event_queue.h"

namespace muster::service {

void EventQueue::put(WatchEvent event) {
  std::unique_lock lock(mutex_);
  has_room_.wait(lock, [&] { return closed_ || events_.size() < kCapacity; });
  if (closed_) return;
  events_.push_back(std::move(event));
  if (events_.size() == 1) notify_();
}

void EventQueue::take(std::vector<WatchEvent>& events) {
  events.clear();
  const std::scoped_lock lock(mutex_);
  events.swap(events_);
  has_room_.notify_all();
}

void EventQueue::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  has_room_.notify_all();
}

}  // namespace muster::service
