#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/value.h"
#include "model/copy_on_write.h"
#include "model/device.h"
#include "model/time.h"

// The kubelet does not tell Volcano's vGPU plugin which pod it is allocating for. Among the pods
// that name its node and still have devices to allocate, the plugin takes the one with the lowest
// time, even if that pod has ended.
namespace muster::dialects {

inline constexpr const char* kVgpuTimeAnnotation = "volcano.sh/vgpu-time";

// The annotations that make a pod a candidate for the plugin's next allocation.
struct UnallocatedVgpus {
  std::string node;
  uint64_t time = 0;  // the plugin only compares it
  Time bound = kNever;

  bool operator==(const UnallocatedVgpus&) const = default;
};

// Nothing if the pod has no devices left to allocate.
CopyOnWrite<UnallocatedVgpus> decode_unallocated_vgpus(const formats::Value& annotations);

// Whether any of the devices comes from the vGPU plugin.
bool has_vgpus(const std::vector<DeviceAllocation>& allocations);

}  // namespace muster::dialects
