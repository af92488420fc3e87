#include "tools/sandbox/vgpu_plugin.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

namespace muster::sandbox {
namespace {

constexpr const char* kDevicesToAllocate = "volcano.sh/devices-to-allocate";
constexpr const char* kVgpuTime = "volcano.sh/vgpu-time";
constexpr uint64_t kLastVgpuTime = std::numeric_limits<uint64_t>::max();

size_t count_unallocated(const VgpuPod& pod) {
  size_t count = 0;
  for (const std::vector<VgpuShare>& shares : pod.unallocated) count += shares.size();
  return count;
}

// Of equally old pods the plugin takes the last one listed if it is among them, and else the first.
VgpuPod& oldest_of(std::vector<VgpuPod>& pods) {
  std::ranges::sort(pods, {}, [](const VgpuPod& pod) { return std::tie(pod.ns, pod.name); });
  VgpuPod& first = *std::ranges::min_element(pods, {}, &VgpuPod::time);
  return first.time < pods.back().time ? first : pods.back();
}

}  // namespace

std::string vgpu_register(const std::vector<std::string>& cards, int mebibytes) {
  std::string text;
  for (const std::string& card : cards)
    text +=
        fmt::format("{},{},{},NVIDIA-Simulated,true,hami-core:", card, kSharersPerCard, mebibytes);
  return text;
}

VgpuPod::VgpuPod(const formats::Value& pod)
    : uid(pod["metadata"]["uid"].text()),
      ns(pod["metadata"]["namespace"].text()),
      name(pod["metadata"]["name"].text()) {
  const formats::Value annotations = pod["metadata"]["annotations"];
  node = annotations["volcano.sh/vgpu-node"].text();
  if (node.empty()) return;
  if (!absl::SimpleAtoi(annotations[kVgpuTime].text(), &time)) time = kLastVgpuTime;
  for (const absl::string_view list : absl::StrSplit(annotations[kDevicesToAllocate].text(), ';')) {
    std::vector<VgpuShare>& shares = unallocated.emplace_back();
    for (const absl::string_view entry : absl::StrSplit(list, ':')) {
      const std::vector<std::string> fields = absl::StrSplit(entry, ',');
      if (fields.size() >= 4 && fields[1] == "NVIDIA")
        shares.push_back({fields[0], fields[2], fields[3]});
    }
  }
}

std::optional<VgpuAllocation> allocate_vgpus(std::vector<VgpuPod> pods, const std::string& node,
                                             size_t count) {
  std::erase_if(pods, [&](const VgpuPod& pod) {
    return pod.node != node || count_unallocated(pod) != count;
  });
  if (pods.empty()) return std::nullopt;
  VgpuAllocation allocation{std::move(oldest_of(pods)), {}};
  for (std::vector<VgpuShare>& shares : allocation.pod.unallocated) {
    if (allocation.shares.empty()) allocation.shares = std::exchange(shares, {});
  }
  if (allocation.shares.size() != count) return std::nullopt;
  return allocation;
}

kube::Request report_allocation(const VgpuPod& pod) {
  // The plugin allocates all that a pod has left at once, so only the separators remain.
  const boost::json::object annotations{
      {kDevicesToAllocate, std::string(pod.unallocated.size() - 1, ';')},
      {kVgpuTime, std::to_string(kLastVgpuTime)},
      {"volcano.sh/bind-phase", "success"}};
  const boost::json::object metadata{{"uid", pod.uid}, {"annotations", annotations}};
  return {.method = "PATCH",
          .path = fmt::format("/api/v1/namespaces/{}/pods/{}", pod.ns, pod.name),
          .body = boost::json::serialize(boost::json::object{{"metadata", metadata}}),
          .content_type = kube::kStrategicMergePatch};
}

}  // namespace muster::sandbox
