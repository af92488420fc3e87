#pragma once

#include <functional>
#include <semaphore>
#include <thread>

namespace muster::service {

// When the thread that made it gets a fatal signal, has `report` run before the process dies. That
// happens on another thread, since a signal's handler may do next to nothing. There may be only
// one.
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
