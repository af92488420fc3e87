#pragma once

#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>

#include "model/node.h"

// Generates the JSON manifests of a synthetic GPU cluster from a few numbers.
namespace muster::dialects {

inline constexpr std::string_view kBlockLabel = "example.com/block";
inline constexpr std::string_view kRackLabel = "example.com/rack";
inline constexpr std::string_view kGpuResource = "nvidia.com/gpu";

// Nodes are named b0-r1-n2, and labelled example.com/block=b0, example.com/rack=r1 and pool=gpu.
struct GpuCluster {
  static constexpr int64_t kMaxNodes = 200'000;

  int blocks = 2;
  int racks_per_block = 2;
  int nodes_per_rack = 4;
  int gpus_per_node = 8;
  int cpus_per_node = 96;

  Resources node_resources() const;
  void for_each_node(absl::FunctionRef<void(const std::string& manifest)> visit) const;
};

std::string node_manifest(const Node& node);
// The Topology `network`, of blocks, racks and nodes, and the ResourceFlavor `gpu` that names it.
std::string_view network_manifest();
std::string_view gpu_flavor_manifest();

}  // namespace muster::dialects
