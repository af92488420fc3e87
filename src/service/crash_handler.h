#pragma once

#include <functional>
#include <semaphore>
#include <thread>

namespace muster::service {

// Runs `report` before the process dies, when the thread that made the handler gets a fatal signal.
// The report runs on another thread, because very little is safe inside a signal handler. A process
// may have only one CrashHandler.
class CrashHandler {
 public:
  explicit CrashHandler(std::function<void()> report);
  CrashHandler(const CrashHandler&) = delete;
  CrashHandler& operator=(const CrashHandler&) = delete;
  ~CrashHandler();

 private:
  static void on_failure(const char* trace);

  std::thread::id owner_ = std::this_thread::get_id();
  std::binary_semaphore is_due_{0};
  std::binary_semaphore has_reported_{0};
  bool has_crashed_ = false;
  std::jthread reporter_;
};

}  // namespace muster::service
