#include "nodes/machine/cgroups.h"

#include <chrono>
#include <thread>

#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <unistd.h>

#include "nodes/machine/system.h"

namespace muster::test {
namespace {

namespace fs = std::filesystem;

// A cgroup's files cannot be deleted, and go with its folder.
bool remove_group(const fs::path& folder) {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.is_directory(error)) remove_group(entry.path());
  }
  return rmdir(folder.c_str()) == 0 || errno == ENOENT;
}

}  // namespace

std::vector<Hierarchy> cgroup_hierarchies() {
  std::vector<Hierarchy> hierarchies;
  for (const std::string& line : read_lines("/proc/self/cgroup")) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.at(1).empty()) continue;  // that of cgroup v2
    const fs::path mount_point =
        fs::path("/sys/fs/cgroup") / std::string(absl::StripPrefix(fields[1], "name="));
    hierarchies.push_back({fields[1], mount_point, mount_point.string() + fields.at(2)});
  }
  return hierarchies;
}

Cgroups::Cgroups(const std::string& name) {
  for (const Hierarchy& hierarchy : cgroup_hierarchies()) {
    const fs::path& folder = folders_.emplace_back(hierarchy.own_group / name);
    fs::create_directory(folder);
    // A new cpuset has no CPUs or memory nodes, and accepts no process until it has both.
    for (const char* file : {"cpuset.cpus", "cpuset.mems"}) {
      for (const std::string& value : read_lines(hierarchy.own_group / file))
        write_text(folder / file, value);
    }
  }
}

// The kernel can call a group busy for a moment after its last process has ended.
Cgroups::~Cgroups() {
  for (const fs::path& folder : folders_) {
    for (int attempt = 0; attempt < 200 && !remove_group(folder); ++attempt) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }
}

void Cgroups::add(pid_t process) const {
  for (const fs::path& folder : folders_)
    write_text(folder / "cgroup.procs", std::to_string(process));
}

}  // namespace muster::test
