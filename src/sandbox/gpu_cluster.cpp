#include "sandbox/gpu_cluster.h"

namespace muster::sandbox {

void create_gpu_cluster(net::Client& client, const GpuCluster& cluster) {
  const auto create = [&](std::string collection, std::string_view manifest) {
    client.require(
        {.method = "POST", .path = std::move(collection), .body = std::string(manifest)});
  };
  create("/apis/kueue.x-k8s.io/v1beta2/topologies", dialects::network_manifest());
  create("/apis/kueue.x-k8s.io/v1beta2/resourceflavors", dialects::gpu_flavor_manifest());
  cluster.for_each_node([&](const std::string& node) { create("/api/v1/nodes", node); });
}

}  // namespace muster::sandbox
