#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

namespace muster::sandbox {

// A child process, started without a shell, whose output is appended to a log file.
//
// It never outlives this object, nor the thread that made it, even when Muster is killed. It has
// its own process group, so Ctrl-C reaches only Muster, which can then stop its children in order.
class Process {
 public:
  // `command` is the program's path, then its arguments. Throws std::system_error.
  Process(std::vector<std::string> command, std::filesystem::path log);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  std::string log() const;

  // Does nothing once the process has ended.
  void signal(int number);

  // The exit code is 128 plus the signal's number when a signal ended it, as in a shell.
  int wait();
  std::optional<int> exit_code();

  // Throws std::runtime_error, with the end of the log, when the process has ended.
  void require_running();

  // Polls `ready`. Throws as `require_running` does if the process ends first, or two minutes pass.
  void wait_until(const std::function<bool()>& ready);

 private:
  void reap(int options);
  [[noreturn]] void fail(const std::string& what) const;

  std::string name_;
  std::filesystem::path log_;
  pid_t pid_ = 0;
  std::optional<int> exit_code_;
};

}  // namespace muster::sandbox
