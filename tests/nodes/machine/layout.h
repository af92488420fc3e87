#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include <fmt/format.h>

// What a test and the program of a node agree on.
namespace muster::test {

// The exit code of `test_node --check` on a host that cannot run a node, whatever is installed.
inline constexpr int kUnfitHost = 77;

inline constexpr int kPluginGpus = 8;  // as nvidia.com/gpu, named gpu0 and so on
inline constexpr int kDraGpus = 2;     // named dra0 and so on
inline constexpr const char* kDraDriver = "gpu.example.com";
// On a node, for a pod to mount. It has a file with each pod's claimed devices, by the pod's uid.
inline constexpr const char* kClaimsOfPods = "/run/claims";

// The bridge that joins the nodes, in the network namespace of the control plane.
inline constexpr const char* kBridge = "nodes";
inline constexpr const char* kGateway = "10.0.0.1";
inline std::string node_address(int index) { return fmt::format("10.0.0.{}", 10 + index); }
inline std::string pod_range(int index) { return fmt::format("10.1.{}.0/24", index); }

// In a node's folder. The test writes all but the last.
inline constexpr const char* kKubeconfigFile = "kubeconfig";
inline constexpr const char* kKubeletConfigFile = "kubelet.yaml";
inline constexpr const char* kContainerdConfigFile = "containerd.toml";
inline constexpr const char* kImagesFolder = "images";
inline constexpr const char* kUnhealthyFolder = "unhealthy";    // a file for each such GPU
inline constexpr const char* kRestartFile = "restart-kubelet";  // removed once that is done
inline constexpr const char* kPreparedFolder = "prepared";      // each claim's devices, by its uid

// Where ./dev puts what a node runs.
inline std::filesystem::path node_programs() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache && *cache != '\0') return std::filesystem::path(cache) / "muster/node";
  const char* home = std::getenv("HOME");
  return std::filesystem::path(home ? home : "/") / ".cache/muster/node";
}

inline std::filesystem::path debian_file(const char* path) {
  return node_programs() / "root" / path;
}
inline std::filesystem::path kubelet_program() {
  return node_programs() / "kubernetes/bin/kubelet";
}

}  // namespace muster::test
