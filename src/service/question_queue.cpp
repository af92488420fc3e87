#include "service/question_queue.h"

#include <stdexcept>
#include <thread>

#include <absl/cleanup/cleanup.h>

namespace muster::service {
namespace {

constexpr int kRestPerAnswerTime = 9;
constexpr std::chrono::milliseconds kClosedCheckInterval{100};

[[noreturn]] void throw_busy() { throw std::runtime_error("the scheduler is busy"); }

}  // namespace

void QuestionQueue::ask(const std::function<void()>& question) {
  const Clock::time_point deadline = Clock::now() + timeout_;
  // The lock is timed by the wall clock, since the thread sanitizer misses one timed by any other.
  const std::unique_lock lock(one_caller_, std::chrono::system_clock::now() + timeout_);
  if (!lock || next_question_at_ > deadline) throw_busy();
  std::this_thread::sleep_until(next_question_at_);

  const auto pending = std::make_shared<Pending>();
  pending->run = std::packaged_task<void()>([&] {
    const absl::Cleanup rest = [&, began = Clock::now()] {
      next_question_at_ = Clock::now() + kRestPerAnswerTime * (Clock::now() - began);
    };
    question();
  });
  std::future<void> result = pending->run.get_future();
  {
    const std::scoped_lock asking(mutex_);
    asked_.push_back(pending);
  }
  notify_();
  while (result.wait_for(kClosedCheckInterval) != std::future_status::ready) {
    if ((is_closed_ || Clock::now() > deadline) && !pending->is_taken.test_and_set()) throw_busy();
  }
  result.get();
}

void QuestionQueue::collect() {
  const std::scoped_lock lock(mutex_);
  collected_.insert(collected_.end(), asked_.begin(), asked_.end());
  asked_.clear();
}

void QuestionQueue::answer() {
  for (const std::shared_ptr<Pending>& pending : std::exchange(collected_, {})) {
    if (!pending->is_taken.test_and_set()) pending->run();
  }
}

}  // namespace muster::service
