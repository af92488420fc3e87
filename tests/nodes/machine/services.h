#pragma once

#include <filesystem>
#include <string>

namespace muster::test {

struct Machine {
  std::filesystem::path folder;  // it has the node's name
  int index = 0;
  std::string labels;  // as in "a=b,c=d"

  std::string name() const { return folder.filename(); }
};

// Runs containerd, the kubelet and the GPUs' drivers inside the node's namespaces. Throws when one
// of them fails.
[[noreturn]] void run_services(const Machine& machine);

}  // namespace muster::test
