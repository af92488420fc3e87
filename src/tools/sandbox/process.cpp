#include "tools/sandbox/process.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/documents.h"

namespace muster::sandbox {
namespace {

constexpr std::chrono::seconds kStartLimit{120};
constexpr std::chrono::milliseconds kPollPeriod{50};
constexpr std::ptrdiff_t kLogTailLines = 15;

int checked(int result, const std::string& subject) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), subject);
  return result;
}

// Runs in the forked child. It makes only system calls, because other threads may have held locks
// at the fork.
[[noreturn]] void exec_child(char* const* command, int log, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);  // the parent died before the line above
  setpgid(0, 0);

  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);

  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  closefrom(STDERR_FILENO + 1);

  execv(command[0], command);
  _exit(127);
}

}  // namespace

Process::Process(std::vector<std::string> command, std::filesystem::path log)
    : name_(std::filesystem::path(command.at(0)).filename()), log_(std::move(log)) {
  checked(access(command[0].c_str(), X_OK), command[0]);
  std::vector<char*> words(command.size() + 1, nullptr);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });

  const int output =
      checked(open(log_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), log_);
  const absl::Cleanup close_output = [output] { close(output); };
  const pid_t parent = getpid();
  pid_ = checked(fork(), name_);
  if (pid_ == 0) exec_child(words.data(), output, parent);
}

Process::~Process() {
  signal(SIGKILL);
  wait();
}

std::string Process::log() const { return formats::read_file(log_); }

void Process::signal(int number) {
  if (!exit_code()) kill(pid_, number);
}

int Process::wait() {
  while (!exit_code_) reap(0);
  return *exit_code_;
}

std::optional<int> Process::exit_code() {
  if (!exit_code_) reap(WNOHANG);
  return exit_code_;
}

void Process::require_running() {
  if (exit_code()) fail(fmt::format("exited with code {}", *exit_code_));
}

void Process::wait_until(const std::function<bool()>& ready) {
  const auto deadline = std::chrono::steady_clock::now() + kStartLimit;
  while (!ready()) {
    require_running();
    if (std::chrono::steady_clock::now() > deadline) {
      fail(fmt::format("is not ready after {} s", kStartLimit.count()));
    }
    std::this_thread::sleep_for(kPollPeriod);
  }
}

void Process::reap(int options) {
  int status = 0;
  const pid_t reaped = waitpid(pid_, &status, options);
  if (reaped == 0 || (reaped < 0 && errno == EINTR)) return;
  exit_code_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void Process::fail(const std::string& what) const {
  const std::vector<std::string> lines = absl::StrSplit(log(), '\n', absl::SkipEmpty());
  const auto tail = lines.end() - std::min(std::ssize(lines), kLogTailLines);
  throw std::runtime_error(
      fmt::format("{} {}. Its log ends:\n{}", name_, what, fmt::join(tail, lines.end(), "\n")));
}

}  // namespace muster::sandbox
