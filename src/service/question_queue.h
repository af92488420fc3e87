#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace muster::service {

// Carries questions from the HTTP threads to the thread that owns the scheduler, which answers them
// between two turns. An exception from a question goes to its caller, and nothing else does.
// Questions run one at a time, and leave nine tenths of the time to scheduling.
class QuestionQueue {
 public:
  using Clock = std::chrono::steady_clock;

  // `notify` makes the scheduler's thread take a turn soon. It runs on the caller's thread.
  QuestionQueue(std::function<void()> notify, Clock::duration timeout)
      : notify_(std::move(notify)), timeout_(timeout) {}

  // Blocks until the question has run, and throws what it throws. Throws std::runtime_error if it
  // has not begun within the timeout, or the queue is closed; the question then never runs.
  void ask(const std::function<void()>& question);

  // The rest is for the scheduler's thread.

  // Call it before a turn, so that each answer reflects every event that came before its question.
  void collect();
  // Runs the collected questions. Call it after that turn.
  void answer();
  void close() { is_closed_ = true; }

 private:
  struct Pending {
    std::packaged_task<void()> run;
    // Set by whichever comes first: the scheduler's thread that runs it, or a caller that gives up.
    std::atomic_flag is_taken = {};
  };

  std::function<void()> notify_;
  Clock::duration timeout_;
  std::atomic<bool> is_closed_ = false;

  std::timed_mutex one_caller_;
  Clock::time_point next_question_at_;  // guarded by `one_caller_`
  std::mutex mutex_;
  std::vector<std::shared_ptr<Pending>> asked_;  // guarded by `mutex_`
  std::vector<std::shared_ptr<Pending>> collected_;
};

}  // namespace muster::service
