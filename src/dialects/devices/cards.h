#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/value.h"
#include "model/device.h"
#include "model/node.h"
#include "model/pod.h"
#include "model/time.h"

// GPU cards that a device plugin shares between pods: Volcano's vGPUs and Intel's GPUs. A vGPU's
// memory is counted in the plugin's unit, which is `gpuMemoryFactor` MiB. The decoders throw
// InputError.
namespace muster::dialects {

inline constexpr std::string_view kFractionAnnotation = "gpu-fraction";
inline constexpr const char* kMigMode = "mig";

inline constexpr std::string_view kIntelPluginApp = "intel-gpu-plugin";

// Whether a pod is Intel's GPU plugin, and if so whether it gives containers the cards that the
// scheduler chose.
enum class IntelPlugin : uint8_t { None, HonoursChoice, IgnoresChoice };

// The parts of cards that a pod asks for.
struct SharedGpuRequest {
  DeviceRequest devices = {};
  std::vector<std::string> quota_only_resources = {};  // charged to quota, but not to a node
  size_t containers = 0;
  size_t fraction_container = 0;
  Amount mebibytes = 0;  // of each card, for `gpu-memory`
  bool is_fraction = false;
  std::string error = {};  // why no plugin could serve the request

  bool operator==(const SharedGpuRequest&) const = default;
};

// The resource that a container must request to receive a GPU fraction, given the configured device
// class.
std::string fraction_resource(const std::string& device_class);
bool is_vgpu(const DeviceChoice& choice);

// Takes a pod or a template.
CopyOnWrite<SharedGpuRequest> decode_shared_gpu_request(const formats::Value& object);
// Reads the cards that a bound pod holds from its annotations.
DeviceAllocations decode_card_allocations(const formats::Value& annotations,
                                          const SharedGpuRequest& gpus);
// Keeps the allocations of plugin cards, and drops those of DRA claims.
DeviceAllocations card_allocations_among(std::vector<DeviceAllocation> allocations);
// Returns the annotations that tell the node's plugin which cards to use.
std::map<std::string, std::string> encode_card_allocations(
    const std::vector<DeviceAllocation>& allocations, size_t containers, const std::string& node,
    Time now);

// Takes a pod whose `app` label is kIntelPluginApp.
IntelPlugin decode_intel_plugin(const formats::Value& object);
// For a node whose Intel plugin ignores the scheduler's choice: drops Intel's tiles, and its cards
// unless there is only one.
Devices without_intel_choices(Devices cards);

Devices decode_cards(const formats::Value& object, const Node& node);
// Applies the node labels by which a telemetry policy disables or drains a card.
Devices apply_card_labels(const Labels& labels, Devices cards);
// `cards` and `partitions` are one node's devices before and after MIG partitioning.
CardSizes card_sizes_of(const Devices& cards, const Devices& partitions);
// Models a node's whole GPUs as shareable cards, for simulated nodes and template nodes.
Devices cards_of_whole_gpus(const Node& node, Amount memory_factor);
// The size of a vGPU request in thousandths of a card: its share of the memory or of the cores,
// whichever is larger.
Amount thousandths_of(const DeviceChoice& vgpus, const CardSizes& sizes);
// Adds the quota charges of a container's vGPUs, or of a pod's fraction, in every resource that a
// queue may count them in.
void add_vgpu_charges(const DeviceChoice& choice, bool is_fraction, PodShape& shape);

}  // namespace muster::dialects
