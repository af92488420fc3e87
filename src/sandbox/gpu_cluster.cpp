#include "sandbox/gpu_cluster.h"

#include <fmt/format.h>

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

void create_in_kueue(net::Client& client, std::string_view collection, std::string_view kind,
                     std::string_view name, std::string_view spec) {
  client.require({"POST", fmt::format("/apis/kueue.x-k8s.io/v1beta2/{}", collection),
                  fmt::format("apiVersion: kueue.x-k8s.io/v1beta2\nkind: {}\n"
                              "metadata: {{name: {}}}\nspec: {{{}}}",
                              kind, name, spec),
                  "application/yaml"});
}

void create_queue(net::Client& client, std::string_view name, std::string_view spec) {
  create_in_kueue(client, "clusterqueues", "ClusterQueue", name, spec);
  create_in_kueue(client, "namespaces/default/localqueues", "LocalQueue", name,
                  fmt::format("clusterQueue: {}", name));
}

}  // namespace muster::sandbox
