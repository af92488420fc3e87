// The harness itself: what it leaves of the host.
#include <filesystem>
#include <map>

#include "nodes/cluster/shared_cluster.h"
#include "nodes/fixture.h"
#include "nodes/machine/cgroups.h"
#include "nodes/machine/system.h"

namespace muster::test {
namespace {

namespace fs = std::filesystem;

// All that a kubelet and containerd change when they are left to themselves.
std::map<std::string, std::vector<std::string>> host_state() {
  std::map<std::string, std::vector<std::string>> state;
  for (const char* file :
       {"/proc/self/mounts", "/proc/sys/kernel/hostname", "/proc/sys/kernel/keys/root_maxbytes",
        "/proc/sys/kernel/keys/root_maxkeys", "/proc/sys/kernel/panic",
        "/proc/sys/kernel/panic_on_oops", "/proc/sys/net/ipv4/ip_forward",
        "/proc/sys/vm/overcommit_memory", "/proc/sys/vm/panic_on_oom",
        "/proc/thread-self/net/route"}) {
    state[file] = read_lines(file);
  }
  for (const char* folder : {"/opt/containerd", "/run/containerd", "/sys/fs/cgroup/memory/kubepods",
                             "/usr/libexec/kubernetes", "/var/lib/cni", "/var/lib/containerd",
                             "/var/lib/kubelet", "/var/log/pods"}) {
    if (fs::exists(folder)) state["folders"].emplace_back(folder);
  }
  return state;
}

// Other tests have nodes too, so only this one is looked for.
std::vector<fs::path> cgroups_of_node(pid_t node) {
  std::vector<fs::path> folders;
  for (const Hierarchy& hierarchy : cgroup_hierarchies()) {
    const fs::path folder = hierarchy.own_group / cgroup_name(node);
    if (fs::exists(folder)) folders.push_back(folder);
  }
  return folders;
}

class RealIsolation : public RealNodesTest {};

TEST_F(RealIsolation, ANodeThatRanAPodLeavesTheHostAsItWas) {
  const auto before = host_state();
  start({.nodes = {"b0-r0-n0"}, .timings = Timings::Quick});
  api().create(shell_pod({.name = "busy", .script = "hostname", .spec = "nodeName: b0-r0-n0"}));
  ASSERT_TRUE(prints("busy", "busy\n"));
  const pid_t machine = node("b0-r0-n0").pid();
  const fs::path files = node("b0-r0-n0").folder();
  EXPECT_THAT(cgroups_of_node(machine), testing::SizeIs(cgroup_hierarchies().size()));

  stop_real_cluster();
  EXPECT_EQ(host_state(), before);
  // A cgroup that has a process cannot be removed, so none is left either.
  EXPECT_THAT(cgroups_of_node(machine), testing::IsEmpty());
  EXPECT_FALSE(fs::exists(files));
}

}  // namespace
}  // namespace muster::test
