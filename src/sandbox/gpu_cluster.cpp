#include "sandbox/gpu_cluster.h"

#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace muster::sandbox {
namespace {

constexpr std::string_view kNode = R"(
apiVersion: v1
kind: Node
metadata:
  name: &name b{block}-r{rack}-n{node}
  labels:
    example.com/block: b{block}
    example.com/rack: r{rack}
    kubernetes.io/hostname: *name
    pool: gpu
status:
  capacity: &capacity
    cpu: 96
    memory: 1024Gi
    pods: 110
    nvidia.com/gpu: {gpus}
  allocatable: *capacity
  conditions:
  - type: Ready
    status: "True"
)";

constexpr std::string_view kTopology = R"(
apiVersion: kueue.x-k8s.io/v1beta2
kind: Topology
metadata:
  name: network
spec:
  levels:
  - nodeLabel: example.com/block
  - nodeLabel: example.com/rack
  - nodeLabel: kubernetes.io/hostname
)";

constexpr std::string_view kFlavor = R"(
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: gpu
spec:
  nodeLabels:
    pool: gpu
  topologyName: network
)";

void create(net::Client& client, std::string collection, std::string_view yaml) {
  client.require({.method = "POST",
                  .path = std::move(collection),
                  .body = std::string(yaml),
                  .content_type = "application/yaml"});
}

}  // namespace

void create_gpu_cluster(net::Client& client, const GpuCluster& cluster) {
  create(client, "/apis/kueue.x-k8s.io/v1beta2/topologies", kTopology);
  create(client, "/apis/kueue.x-k8s.io/v1beta2/resourceflavors", kFlavor);
  for (int block = 0; block < cluster.blocks; ++block) {
    for (int rack = 0; rack < cluster.racks_per_block; ++rack) {
      for (int node = 0; node < cluster.nodes_per_rack; ++node) {
        create(client, "/api/v1/nodes",
               fmt::format(kNode, fmt::arg("block", block), fmt::arg("rack", rack),
                           fmt::arg("node", node), fmt::arg("gpus", cluster.gpus_per_node)));
      }
    }
  }
}

}  // namespace muster::sandbox
