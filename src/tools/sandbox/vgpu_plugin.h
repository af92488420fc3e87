#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clients/kube/http.h"
#include "formats/value.h"

// What Volcano's vGPU plugin reads and writes. It is independent of the scheduler's code for the
// same annotations, so that each checks the other.
namespace muster::sandbox {

inline constexpr const char* kVgpuNumber = "volcano.sh/vgpu-number";
inline constexpr const char* kVgpuRegister = "volcano.sh/node-vgpu-register";
inline constexpr int kSharersPerCard = 10;

// The value of kVgpuRegister for healthy cards of these names.
std::string vgpu_register(const std::vector<std::string>& cards, int mebibytes);

struct VgpuShare {
  std::string card;
  std::string mebibytes;
  std::string cores;

  bool operator==(const VgpuShare&) const = default;
};

// A pod as the plugin sees it.
struct VgpuPod {
  explicit VgpuPod(const formats::Value& pod);

  std::string uid;
  std::string ns;
  std::string name;
  std::string node;  // as the scheduler's annotation has it
  uint64_t time = 0;
  std::vector<std::vector<VgpuShare>> unallocated;  // by container
};

struct VgpuAllocation {
  VgpuPod pod;  // without these shares
  std::vector<VgpuShare> shares;
};

// Answers a kubelet that asks for `count` vGPUs for some container. The plugin takes the oldest of
// the node's pods that have that many left in all, whatever their phase. Returns nothing if that
// fails.
std::optional<VgpuAllocation> allocate_vgpus(std::vector<VgpuPod> pods, const std::string& node,
                                             size_t count);

// Returns the request that marks a pod's devices as allocated.
kube::Request report_allocation(const VgpuPod& pod);

}  // namespace muster::sandbox
