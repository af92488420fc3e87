#include "dialects/devices/vgpu_handshake.h"

#include <algorithm>
#include <limits>

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

#include "dialects/devices/plugins.h"

namespace muster::dialects {

CopyOnWrite<UnallocatedVgpus> decode_unallocated_vgpus(const formats::Value& annotations) {
  const formats::Value devices = annotations["volcano.sh/devices-to-allocate"];
  // The separators between containers remain after allocation. Only a device entry has commas.
  if (!devices || !absl::StrContains(devices.text(), ',')) return {};
  UnallocatedVgpus vgpus{annotations["volcano.sh/vgpu-node"].text()};
  if (vgpus.node.empty()) return {};
  if (!absl::SimpleAtoi(annotations[kVgpuTimeAnnotation].text(), &vgpus.time))
    vgpus.time = std::numeric_limits<uint64_t>::max();
  if (uint32_t seconds = 0; absl::SimpleAtoi(annotations["volcano.sh/bind-time"].text(), &seconds))
    vgpus.bound = Time(std::chrono::seconds(seconds));
  return CopyOnWrite(std::move(vgpus));
}

bool has_vgpus(const std::vector<DeviceAllocation>& allocations) {
  return std::ranges::any_of(allocations, [](const DeviceAllocation& allocated) {
    return allocated.choice.starts_with(kVgpu);
  });
}

}  // namespace muster::dialects
