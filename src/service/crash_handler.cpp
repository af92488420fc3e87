#include "service/crash_handler.h"

#include <atomic>
#include <utility>

#include <absl/debugging/failure_signal_handler.h>

namespace muster::service {
namespace {

// The report has a timeout, because the crashed thread may hold a lock that the report needs.
constexpr int kSecondsToReport = 10;

std::atomic<CrashHandler*>& active_handler() {
  static std::atomic<CrashHandler*> handler = nullptr;
  return handler;
}

}  // namespace

CrashHandler::CrashHandler(std::function<void()> report)
    : reporter_([this, report = std::move(report)] {
        is_due_.acquire();
        if (has_crashed_) report();
        has_reported_.release();
      }) {
  active_handler() = this;
  absl::FailureSignalHandlerOptions options;
  options.alarm_on_failure_secs = kSecondsToReport;
  options.writerfn = on_failure;
  absl::InstallFailureSignalHandler(options);
}

CrashHandler::~CrashHandler() {
  active_handler() = nullptr;
  is_due_.release();
}

void CrashHandler::on_failure(const char* /*trace*/) {
  CrashHandler* handler = active_handler().exchange(nullptr);
  if (!handler || handler->owner_ != std::this_thread::get_id()) return;
  handler->has_crashed_ = true;
  handler->is_due_.release();
  handler->has_reported_.acquire();
}

}  // namespace muster::service
