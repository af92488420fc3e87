#include "service/question_queue.h"

#include <future>
#include <semaphore>
#include <stdexcept>
#include <thread>

#include <gmock/gmock.h>

namespace muster::service {
namespace {

using namespace std::chrono_literals;
using testing::StrEq;
using testing::ThrowsMessage;

class Questions : public testing::Test {
 protected:
  // Returns once the question is in the queue.
  std::future<void> ask(std::function<void()> question) {
    auto result = std::async(std::launch::async,
                             [this, question = std::move(question)] { queue.ask(question); });
    woken.acquire();
    return result;
  }

  std::counting_semaphore<> woken{0};
  QuestionQueue queue{[this] { woken.release(); }, 1min};
};

TEST_F(Questions, RunOnTheThreadThatAnswers) {
  std::thread::id ran_on;
  std::future<void> result = ask([&] { ran_on = std::this_thread::get_id(); });
  queue.collect();
  EXPECT_EQ(ran_on, std::thread::id());
  queue.answer();
  result.get();
  EXPECT_EQ(ran_on, std::this_thread::get_id());
}

TEST_F(Questions, OneAskedDuringATurnWaitsForTheNext) {
  bool has_run = false;
  queue.collect();
  std::future<void> result = ask([&] { has_run = true; });
  queue.answer();
  EXPECT_FALSE(has_run);
  queue.collect();
  queue.answer();
  result.get();
  EXPECT_TRUE(has_run);
}

TEST_F(Questions, AnExceptionGoesToItsCallerAlone) {
  std::future<void> result = ask([] { throw std::runtime_error("no such job"); });
  queue.collect();
  EXPECT_NO_THROW(queue.answer());
  EXPECT_THROW(result.get(), std::runtime_error);
}

TEST_F(Questions, OneWhoseCallerHasGivenUpNeverRuns) {
  QuestionQueue hasty([] {}, 1ms);
  bool has_run = false;
  EXPECT_THAT([&] { hasty.ask([&] { has_run = true; }); },
              ThrowsMessage<std::runtime_error>(StrEq("the scheduler is busy")));
  hasty.collect();
  hasty.answer();
  EXPECT_FALSE(has_run);
}

TEST_F(Questions, ClosingReleasesACallerThatWaits) {
  std::future<void> result = ask([] { FAIL(); });
  queue.close();
  EXPECT_THROW(result.get(), std::runtime_error);
}

}  // namespace
}  // namespace muster::service
