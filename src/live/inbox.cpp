#include "live/inbox.h"

namespace muster::live {

void Inbox::put(News news) {
  std::unique_lock lock(mutex_);
  has_room_.wait(lock, [&] { return closed_ || news_.size() < kCapacity; });
  if (closed_) return;
  news_.push_back(std::move(news));
  if (news_.size() == 1) wake_();
}

void Inbox::take(std::vector<News>& news) {
  news.clear();
  const std::scoped_lock lock(mutex_);
  news.swap(news_);
  has_room_.notify_all();
}

void Inbox::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  has_room_.notify_all();
}

}  // namespace muster::live
