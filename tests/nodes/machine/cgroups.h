#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <sys/types.h>

namespace muster::test {

// One hierarchy of cgroup v1.
struct Hierarchy {
  std::string controllers;  // as mount takes them: "cpu,cpuacct" or "name=systemd"
  std::filesystem::path mount_point;
  std::filesystem::path own_group;  // the folder of this process's cgroup
};

std::vector<Hierarchy> cgroup_hierarchies();

// Takes the process of `test_node`.
inline std::string cgroup_name(pid_t node) { return "muster-node-" + std::to_string(node); }

// A new cgroup in every hierarchy. Each is below the caller's own, whose limits so hold for it too.
// It is removed with all groups below it, which must have no process left.
class Cgroups {
 public:
  explicit Cgroups(const std::string& name);
  Cgroups(const Cgroups&) = delete;
  Cgroups& operator=(const Cgroups&) = delete;
  ~Cgroups();

  void add(pid_t process) const;

 private:
  std::vector<std::filesystem::path> folders_;
};

}  // namespace muster::test
