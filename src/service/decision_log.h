#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

#include "scheduler/controllers/write.h"

namespace muster::service {

// Appends a line of JSON for each decision. A thread of its own does the writing, so that a full
// disk or a pipe that nobody reads costs only records.
class DecisionLog {
 public:
  static constexpr size_t kMostWaitingBytes = 8 << 20;

  // The path "-" means standard output. Throws std::system_error.
  DecisionLog(const std::string& path, bool is_dry_run);
  DecisionLog(const DecisionLog&) = delete;
  DecisionLog& operator=(const DecisionLog&) = delete;
  ~DecisionLog();

  void add(const dialects::CreateEvent& decision, Time now);
  int64_t dropped() const { return dropped_; }

 private:
  void write_waiting();

  int file_;
  bool is_dry_run_;
  std::atomic<int64_t> dropped_ = 0;
  std::mutex mutex_;
  std::string waiting_;
  std::string unwritten_;  // used only by the writer's thread
  std::jthread writer_;
};

}  // namespace muster::service
