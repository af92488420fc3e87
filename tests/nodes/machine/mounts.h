#pragma once

#include <filesystem>

namespace muster::test {

// Covers every place where a kubelet or containerd would change the host. The caller must be the
// first process of new mount, process, network and cgroup namespaces. What is to outlast a reboot
// goes to `folder`.
void mount_node_file_systems(const std::filesystem::path& folder);

}  // namespace muster::test
