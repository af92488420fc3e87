#include "tools/sandbox/gpu_cluster.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "formats/value.h"
#include "tools/sandbox/vgpu_plugin.h"

namespace muster::sandbox {

std::string with_shared_gpus(const std::string& node) {
  constexpr int kCardMebibytes = 80'000;
  formats::JsonParser parser;
  const formats::Value read = parser.parse(node);
  const int64_t gpus = read["status"]["allocatable"][dialects::kGpuResource].integer().value_or(0);
  if (gpus <= 0) return node;
  std::vector<std::string> cards(gpus);
  for (int index = 0; std::string& card : cards)
    card = fmt::format("GPU-{}-{}", read["metadata"]["name"].text(), index++);

  boost::json::object manifest = boost::json::parse(node).as_object();
  manifest["metadata"].as_object()["annotations"] =
      boost::json::object{{kVgpuRegister, vgpu_register(cards, kCardMebibytes)}};
  for (const char* list : {"capacity", "allocatable"}) {
    boost::json::object& room = manifest["status"].as_object()[list].as_object();
    room[kVgpuNumber] = gpus * kSharersPerCard;
    room["volcano.sh/vgpu-memory"] = gpus * kCardMebibytes;
    room["volcano.sh/vgpu-cores"] = gpus * 100;
  }
  return boost::json::serialize(manifest);
}

void create_gpu_cluster(http::Client& client, const GpuCluster& cluster, bool shares_gpus) {
  const auto create = [&](std::string collection, std::string_view manifest) {
    client.require(
        {.method = "POST", .path = std::move(collection), .body = std::string(manifest)});
  };
  create("/apis/kueue.x-k8s.io/v1beta2/topologies", dialects::network_manifest());
  create("/apis/kueue.x-k8s.io/v1beta2/resourceflavors", dialects::gpu_flavor_manifest());
  cluster.for_each_node([&](const std::string& node) {
    create("/api/v1/nodes", shares_gpus ? with_shared_gpus(node) : node);
  });
}

void create_in_kueue(http::Client& client, std::string_view collection, std::string_view kind,
                     std::string_view name, std::string_view spec) {
  client.require({"POST", fmt::format("/apis/kueue.x-k8s.io/v1beta2/{}", collection),
                  fmt::format("apiVersion: kueue.x-k8s.io/v1beta2\nkind: {}\n"
                              "metadata: {{name: {}}}\nspec: {{{}}}",
                              kind, name, spec),
                  "application/yaml"});
}

void create_queue(http::Client& client, std::string_view name, std::string_view spec) {
  create_in_kueue(client, "clusterqueues", "ClusterQueue", name, spec);
  create_in_kueue(client, "namespaces/default/localqueues", "LocalQueue", name,
                  fmt::format("clusterQueue: {}", name));
}

}  // namespace muster::sandbox
