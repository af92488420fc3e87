#include "clients/http/subprocess.h"

#include <array>
#include <csignal>
#include <stdexcept>
#include <system_error>

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace muster::http {
namespace {

constexpr size_t kMaxOutputBytes = size_t{1} << 20;
constexpr int kPollMilliseconds = 10;

std::vector<std::string> environment_of(const Subprocess& subprocess) {
  std::vector<std::string> entries;
  for (char** inherited = environ; *inherited; ++inherited) {
    const std::string entry = *inherited;
    if (!subprocess.environment.contains(entry.substr(0, entry.find('='))))
      entries.push_back(entry);
  }
  for (const auto& [name, value] : subprocess.environment) {
    entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

pid_t spawn(const Subprocess& subprocess, int output) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  // The child must not inherit Muster's blocked signals. It gets a process group of its own, so
  // that its children can be killed with it.
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

  std::vector<std::string> words = subprocess.words;
  std::vector<std::string> environment = environment_of(subprocess);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words.at(0).c_str(), &files, &attributes,
                                 pointers_to(words).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start");
  return child;
}

// Appends what the child has written, and returns whether anything arrived within one poll.
bool read_more(int pipe, std::string& output) {
  pollfd readable{.fd = pipe, .events = POLLIN};
  if (poll(&readable, 1, kPollMilliseconds) <= 0) return false;
  std::array<char, 4096> chunk{};
  const ssize_t size = read(pipe, chunk.data(), chunk.size());
  if (size > 0) output.append(chunk.data(), size);
  if (output.size() > kMaxOutputBytes) throw std::runtime_error("printed more than 1 MiB");
  return size > 0;
}

}  // namespace

std::string output_of(const Subprocess& subprocess, const std::stop_token& stop) {
  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  const absl::Cleanup close_pipe = [&] {
    for (const int end : pipe) close(end);
  };

  const pid_t child = spawn(subprocess, pipe[1]);
  absl::Cleanup end_child = [&] {
    kill(-child, SIGKILL);
    waitpid(child, nullptr, 0);
  };

  // The loop waits for the child's exit and not for the end of its output, because a grandchild may
  // hold the pipe open.
  const auto deadline = std::chrono::steady_clock::now() + subprocess.timeout;
  std::string output;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (stop.stop_requested() || std::chrono::steady_clock::now() >= deadline) {
      throw std::runtime_error(
          fmt::format("did not end in {}", format_duration(subprocess.timeout)));
    }
    read_more(pipe[0], output);
  }
  std::move(end_child).Cancel();
  while (read_more(pipe[0], output)) {
  }

  if (WIFSIGNALED(status)) {
    throw std::runtime_error(fmt::format("was ended by signal {}", WTERMSIG(status)));
  }
  if (WEXITSTATUS(status) != 0) {
    throw std::runtime_error(fmt::format("exited with status {}", WEXITSTATUS(status)));
  }
  return output;
}

}  // namespace muster::http
