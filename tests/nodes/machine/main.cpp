// One Kubernetes node, in namespaces of its own, until this program gets SIGTERM or its parent
// ends.
//
//   test_node FOLDER INDEX LABELS
//   test_node --check              says why no node can run here, if none can
#include <array>
#include <csignal>
#include <cstdio>
#include <string>
#include <vector>

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "nodes/machine/cgroups.h"
#include "nodes/machine/host.h"
#include "nodes/machine/layout.h"
#include "nodes/machine/mounts.h"
#include "nodes/machine/services.h"
#include "nodes/machine/system.h"

namespace muster::test {
namespace {

// The first process of the node. When it ends, the kernel ends all the others and drops their
// mounts.
[[noreturn]] void run_init(const Machine& machine, int go_ahead) try {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (char byte = 0; read(go_ahead, &byte, 1) != 1) _exit(1);
  // Only now, since the cgroups that it is in become the namespace's roots.
  check_call(unshare(CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNS | CLONE_NEWUTS), "unshare");
  mount_node_file_systems(machine.folder);
  const pid_t services = check_call(fork(), "fork");
  if (services == 0) run_services(machine);
  // containerd's shims leave their parent, so they become children of this process.
  for (pid_t ended = 0; ended != services;) ended = check_call(wait(nullptr), "wait");
  _exit(1);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());  // NOLINT(modernize-use-std-print)
  _exit(1);
}

// As fork, with the child in new process and network namespaces. The caller stays in its own.
pid_t fork_into_namespaces() {
  const int processes = check_call(open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC), "open");
  const int network = check_call(open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC), "open");
  check_call(unshare(CLONE_NEWPID | CLONE_NEWNET), "unshare");
  const pid_t child = check_call(fork(), "fork");
  if (child != 0) {
    check_call(setns(processes, CLONE_NEWPID), "setns");
    check_call(setns(network, CLONE_NEWNET), "setns");
  }
  close(processes);
  close(network);
  return child;
}

// The node keeps its MAC address over a reboot, so that no ARP cache is wrong.
void connect_to_bridge(const Machine& machine, pid_t init) {
  output_of({"ip", "link", "add", fmt::format("node{}", init), "up", "master", kBridge, "type",
             "veth", "peer", "eth0", "address", fmt::format("02:00:00:00:01:{:02x}", machine.index),
             "netns", std::to_string(init)});
}

bool has_ended(pid_t child) {
  siginfo_t info{};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

// This process stays outside the node, to remove its cgroups even when the test is killed.
int run_node(const Machine& machine) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGTERM);

  const Cgroups cgroups(cgroup_name(getpid()));
  std::array<int, 2> go_ahead{};
  check_call(pipe2(go_ahead.data(), O_CLOEXEC), "pipe");
  const pid_t init = fork_into_namespaces();
  if (init == 0) {
    close(go_ahead[1]);
    run_init(machine, go_ahead[0]);
  }
  const absl::Cleanup power_off = [init] {
    kill(init, SIGKILL);
    waitpid(init, nullptr, 0);
  };
  cgroups.add(init);
  connect_to_bridge(machine, init);
  check_call(static_cast<int>(write(go_ahead[1], "+", 1)), "write");
  while (!has_ended(init)) {
    if (sigwaitinfo(&signals, nullptr) == SIGTERM) return 0;
  }
  return 1;
}

int check_host() {
  const std::string unfit = why_host_is_unfit();
  const std::string reason = unfit.empty() ? missing_node_program() : unfit;
  if (reason.empty()) return 0;
  fmt::print("{}\n", reason);
  return unfit.empty() ? 1 : kUnfitHost;
}

}  // namespace
}  // namespace muster::test

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.size() == 1 && arguments[0] == "--check") return muster::test::check_host();
  if (arguments.size() != 3) throw std::invalid_argument("Usage: test_node FOLDER INDEX LABELS");
  return muster::test::run_node({arguments[0], std::stoi(arguments[1]), arguments[2]});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());  // NOLINT(modernize-use-std-print)
  return 1;
}
