#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/value.h"
#include "model/device.h"
#include "model/node.h"
#include "model/pod.h"
#include "model/time.h"

// Cards that a device plugin shares: Volcano's vGPUs and Intel's GPUs. The memory of a vGPU is in
// its plugin's unit, which is `gpuMemoryFactor` MiB. The decoders throw InputError.
namespace muster::dialects {

inline constexpr std::string_view kFractionAnnotation = "gpu-fraction";
inline constexpr const char* kMigMode = "mig";

inline constexpr std::string_view kIntelPluginApp = "intel-gpu-plugin";

// Whether a pod is Intel's GPU plugin, and gives containers the cards that were chosen for them.
enum class IntelPlugin : uint8_t { None, HonoursChoice, IgnoresChoice };

struct SharedGpuRequest {
  DeviceRequest devices = {};
  std::vector<std::string> quota_only_resources =
      {};  // resources that are charged, but that no node is asked for
  size_t containers = 0;
  size_t fraction_container = 0;
  Amount mebibytes = 0;  // of each card, for `gpu-memory`
  bool is_fraction = false;
  std::string error = {};  // why no plugin could serve it

  bool operator==(const SharedGpuRequest&) const = default;
};

// What a container must name for a part of a GPU to reach it, by the setting for that.
std::string fraction_resource(const std::string& device_class);
bool is_vgpu(const DeviceChoice& choice);

// Takes a pod or a template.
CopyOnWrite<SharedGpuRequest> decode_shared_gpu_request(const formats::Value& object);
// What the annotations of a bound pod say that it has.
DeviceAllocations decode_card_allocations(const formats::Value& annotations,
                                          const SharedGpuRequest& gpus);
// Leaves out the grants to claims.
DeviceAllocations card_allocations_among(std::vector<DeviceAllocation> allocations);
// The annotations that the node's plugin reads.
std::map<std::string, std::string> encode_card_allocations(
    const std::vector<DeviceAllocation>& allocations, size_t containers, const std::string& node,
    Time now);

// Takes a pod that has the plugin's label.
IntelPlugin decode_intel_plugin(const formats::Value& object);
// Leaves out Intel's tiles, and its cards unless there is only one.
Devices without_intel_choices(Devices cards);

Devices decode_cards(const formats::Value& object, const Node& node);
// Those that disable or drain a card.
Devices apply_card_labels(const Labels& labels, Devices cards);
// Takes the same cards before and after those in MIG mode are cut.
CardSizes card_sizes_of(const Devices& cards, const Devices& partitions);
// Whole GPUs as cards to share, for a simulation and for a node that is yet to be bought.
Devices cards_of_whole_gpus(const Node& node, Amount memory_factor);
// Of a card. A vGPU counts as its part of the memory or of the cores, whichever is larger.
Amount thousandths_of(const DeviceChoice& vgpus, const CardSizes& sizes);
// Charges a container's vGPUs, or a pod's fraction, in every spelling of their size.
void add_vgpu_charges(const DeviceChoice& choice, bool is_fraction, PodShape& shape);

}  // namespace muster::dialects
