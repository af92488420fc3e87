#include "live/last_words.h"

#include <atomic>
#include <utility>

#include <absl/debugging/failure_signal_handler.h>

namespace muster::live {
namespace {

// The crash may have left a lock held that the speaker needs.
constexpr int kSecondsToSpeak = 10;

std::atomic<LastWords*>& standing_words() {
  static std::atomic<LastWords*> words = nullptr;
  return words;
}

}  // namespace

LastWords::LastWords(std::function<void()> speak)
    : speaker_([this, speak = std::move(speak)] {
        is_due_.acquire();
        if (has_crashed_) speak();
        has_spoken_.release();
      }) {
  standing_words() = this;
  absl::FailureSignalHandlerOptions options;
  options.alarm_on_failure_secs = kSecondsToSpeak;
  options.writerfn = on_failure;
  absl::InstallFailureSignalHandler(options);
}

LastWords::~LastWords() {
  standing_words() = nullptr;
  is_due_.release();
}

void LastWords::on_failure(const char* /*trace*/) {
  LastWords* words = standing_words().exchange(nullptr);
  if (!words || words->owner_ != std::this_thread::get_id()) return;
  words->has_crashed_ = true;
  words->is_due_.release();
  words->has_spoken_.acquire();
}

}  // namespace muster::live
