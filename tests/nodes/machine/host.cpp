#include "nodes/machine/host.h"

#include <set>

#include <absl/strings/str_split.h>
#include <linux/magic.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "nodes/machine/cgroups.h"
#include "nodes/machine/layout.h"
#include "nodes/machine/system.h"

namespace muster::test {
namespace {

bool can_make_namespaces() {
  const pid_t child = check_call(fork(), "fork");
  if (child == 0) {
    const bool can = unshare(CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNET | CLONE_NEWNS |
                             CLONE_NEWPID | CLONE_NEWUTS) == 0 &&
                     mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
    _exit(can ? 0 : 1);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

std::string why_cgroups_are_unfit() {
  std::set<std::string> lacking = {"cpu",     "cpuacct", "cpuset",       "devices",
                                   "freezer", "memory",  "name=systemd", "pids"};
  for (const Hierarchy& hierarchy : cgroup_hierarchies()) {
    if (access(hierarchy.own_group.c_str(), W_OK) != 0) {
      return fmt::format("A node needs a cgroup in {}, which cannot be written.",
                         hierarchy.own_group.string());
    }
    const std::vector<std::string> controllers = absl::StrSplit(hierarchy.controllers, ',');
    for (const std::string& controller : controllers) lacking.erase(controller);
  }
  if (lacking.empty()) return {};
  return fmt::format("A node needs cgroup v1, in which this host lacks {}.",
                     fmt::join(lacking, ", "));
}

}  // namespace

std::string why_host_is_unfit() {
  if (geteuid() != 0) return "A node needs root.";
  if (!can_make_namespaces()) return "A node needs namespaces, which this process may not make.";
  if (access("/dev/kmsg", R_OK) != 0) return "A kubelet needs /dev/kmsg, which cannot be read.";
  if (struct statfs disk{}; statfs(std::filesystem::temp_directory_path().c_str(), &disk) == 0 &&
                            disk.f_type == OVERLAYFS_SUPER_MAGIC) {
    return "containerd cannot keep images on overlayfs. Set TMPDIR to a folder on another file "
           "system.";
  }
  return why_cgroups_are_unfit();
}

std::string missing_node_program() {
  for (const std::filesystem::path& program :
       {debian_file("bin/busybox"), debian_file("usr/bin/containerd"),
        debian_file("usr/lib/cni/bridge"), debian_file("usr/sbin/runc"), kubelet_program()}) {
    if (access(program.c_str(), X_OK) == 0) continue;
    return fmt::format(
        "{} is missing. `./dev check nodes` fetches it, the kubelet with micromamba, mamba or "
        "conda.",
        program.string());
  }
  return {};
}

}  // namespace muster::test
