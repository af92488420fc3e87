#pragma once

#include <map>
#include <string>
#include <vector>

#include "dialects/devices/cards.h"

// The plugin-specific functions behind cards.h.
namespace muster::dialects {

inline constexpr int kMaxCards = 128;
// A card's "kind" attribute names its plugin. So does the name of a choice: "vgpu/0" is the first
// container's vGPU request.
inline constexpr const char* kVgpu = "vgpu";
inline constexpr const char* kIntel = "intel";

using Annotations = std::map<std::string, std::string>;

std::vector<std::string> split_words(const std::string& text, const char* marks);
Resources limits_of(const formats::Value& container);
void add_filter(const formats::Value& annotation, Operator op, DeviceChoice& choice);

// vgpu.cpp
void add_fraction(const formats::Value& object, SharedGpuRequest& gpus);
void add_vgpus(const formats::Value& annotations, size_t container, const Resources& limits,
               SharedGpuRequest& gpus);
void add_vgpu_cards(const formats::Value& object, const Node& node, Devices& devices);
void read_vgpu_allocations(const formats::Value& annotations,
                           std::vector<DeviceAllocation>& allocations);
Annotations write_vgpu_allocations(const std::vector<DeviceAllocation>& allocations,
                                   size_t containers, const std::string& node, Time now);

// intel.cpp
bool is_intel_share(std::string_view resource);
void add_intel_gpus(const formats::Value& annotations, const formats::Value& container,
                    size_t index, SharedGpuRequest& gpus);
void add_intel_cards(const Node& node, Devices& devices);
void read_intel_allocations(const formats::Value& annotations, const SharedGpuRequest& gpus,
                            std::vector<DeviceAllocation>& allocations);
Annotations write_intel_allocations(const std::vector<DeviceAllocation>& allocations,
                                    size_t containers, Time now);

}  // namespace muster::dialects
