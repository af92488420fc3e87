#include "dialects/muster/gpu_cluster.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

namespace muster::dialects {

namespace json = boost::json;

Resources GpuCluster::node_resources() const {
  return {{std::string(kCpu), Amount{1000} * cpus_per_node},
          {std::string(kMemory), Amount{1} << 40},
          {std::string(kPods), std::max(110, cpus_per_node)},
          {std::string(kGpuResource), gpus_per_node}};
}

void GpuCluster::for_each_node(absl::FunctionRef<void(const std::string&)> visit) const {
  for (int block = 0; block < blocks; ++block) {
    for (int rack = 0; rack < racks_per_block; ++rack) {
      for (int node = 0; node < nodes_per_rack; ++node) {
        visit(node_manifest({.name = fmt::format("b{}-r{}-n{}", block, rack, node),
                             .labels = {{std::string(kBlockLabel), fmt::format("b{}", block)},
                                        {std::string(kRackLabel), fmt::format("r{}", rack)}},
                             .allocatable = node_resources()}));
      }
    }
  }
}

std::string node_manifest(const Node& node) {
  json::object labels{{kHostnameLabel, node.name}, {"pool", "gpu"}};
  for (const auto& [key, value] : node.labels) labels[key] = value;
  json::object capacity;
  for (const auto& [name, amount] : node.allocatable) capacity[name] = format_amount(name, amount);
  const json::object ready{{"type", "Ready"}, {"status", "True"}};
  return json::serialize(
      json::object{{"apiVersion", "v1"},
                   {"kind", "Node"},
                   {"metadata", json::object{{"name", node.name}, {"labels", labels}}},
                   {"status", json::object{{"capacity", capacity},
                                           {"allocatable", capacity},
                                           {"conditions", json::array(1, ready)}}}});
}

std::string_view network_manifest() {
  return R"({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "Topology",
    "metadata": {"name": "network"},
    "spec": {"levels": [{"nodeLabel": "example.com/block"}, {"nodeLabel": "example.com/rack"},
                        {"nodeLabel": "kubernetes.io/hostname"}]}})";
}

std::string_view gpu_flavor_manifest() {
  return R"({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "ResourceFlavor",
    "metadata": {"name": "gpu"},
    "spec": {"nodeLabels": {"pool": "gpu"}, "topologyName": "network"}})";
}

}  // namespace muster::dialects
