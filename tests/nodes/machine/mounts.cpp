#include "nodes/machine/mounts.h"

#include <map>
#include <string>

#include <sys/mount.h>

#include "nodes/machine/cgroups.h"
#include "nodes/machine/system.h"

namespace muster::test {
namespace {

using std::filesystem::path;

void mount_new(const char* type, const path& target, unsigned long flags = 0,
               const std::string& options = {}) {
  std::filesystem::create_directories(target);
  check_call(mount(type, target.c_str(), type, flags, options.c_str()), "mount " + target.string());
}

void mount_over(const path& source, const path& target, unsigned long flags = 0) {
  check_call(mount(source.c_str(), target.c_str(), nullptr, MS_BIND | flags, nullptr),
             "mount over " + target.string());
}

// Mounted anew, each hierarchy has the node's own cgroup as its root.
void mount_sys() {
  const std::vector<Hierarchy> hierarchies = cgroup_hierarchies();
  check_call(umount2("/sys", MNT_DETACH), "unmount /sys");
  mount_new("sysfs", "/sys", MS_RDONLY);
  mount_new("tmpfs", "/sys/fs/cgroup");
  for (const Hierarchy& hierarchy : hierarchies)
    mount_new("cgroup", hierarchy.mount_point, 0, hierarchy.controllers);
}

// Of /proc/sys, only `net` belongs to a namespace. The kubelet insists on six other settings, so it
// is shown plain files that have them.
void protect_kernel_settings() {
  mount_over("/proc/sys/net", "/proc/sys/net");
  mount_over("/proc/sys", "/proc/sys", MS_REC);
  mount_over("/proc/sys", "/proc/sys", MS_REMOUNT | MS_RDONLY);
  const std::map<path, std::string> wanted = {{"kernel/keys/root_maxbytes", "25000000"},
                                              {"kernel/keys/root_maxkeys", "1000000"},
                                              {"kernel/panic", "10"},
                                              {"kernel/panic_on_oops", "1"},
                                              {"vm/overcommit_memory", "1"},
                                              {"vm/panic_on_oom", "0"}};
  for (const auto& [setting, value] : wanted) {
    const path file = "/run/sysctl" / setting;
    std::filesystem::create_directories(file.parent_path());
    write_text(file, value);
    mount_over(file, "/proc/sys" / setting);
  }
}

}  // namespace

void mount_node_file_systems(const path& folder) {
  check_call(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "make / private");
  mount_new("proc", "/proc");
  mount_new("tmpfs", "/run");
  mount_sys();
  protect_kernel_settings();
  for (const char* kept : {"var/lib", "var/log"}) {
    std::filesystem::create_directories(folder / kept);
    mount_over(folder / kept, path("/") / kept);
  }
}

}  // namespace muster::test
