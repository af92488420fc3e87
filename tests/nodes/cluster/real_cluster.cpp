#include "nodes/cluster/real_cluster.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "dialects/fields.h"
#include "dialects/muster/gpu_cluster.h"
#include "nodes/cluster/image.h"
#include "nodes/machine/layout.h"
#include "support/eventually.h"
#include "support/object_matchers.h"
#include "tools/install/crds.h"
#include "tools/sandbox/vgpu_plugin.h"

namespace muster::test {
namespace {

constexpr std::string_view kDeviceClass = R"(apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {{name: {0}}}
spec: {{selectors: [{{cel: {{expression: "device.driver == '{0}'"}}}}]}}
)";

void wait_or_throw(const auto& look, const auto& expected) {
  const AssertionResult result = eventually(look, expected, std::chrono::minutes(3));
  if (!result) throw std::runtime_error(result.message());
}

std::vector<std::string> controller_flags(Timings timings) {
  if (timings == Timings::Default) return {};
  return {"--node-monitor-grace-period=8s", "--node-monitor-period=1s", "--node-eviction-rate=10"};
}

}  // namespace

RealCluster::RealCluster(RealClusterOptions options)
    : options_(std::move(options)),
      network_(static_cast<int>(options_.nodes.size())),
      plane_({}, kServiceNetwork),
      api_(plane_.server()) {
  plane_.start_controllers(controller_flags(options_.timings));
  start_nodes();
  install::install_crds(api_.client());
  api_.create(dialects::network_manifest());
  api_.create(dialects::gpu_flavor_manifest());
  api_.create(fmt::format(kDeviceClass, kDraDriver));
  // No pod is accepted without the first, and none starts without the second.
  wait_or_throw([&] { return api_.get({"v1", "ServiceAccount"}, "default"); }, exists());
  wait_or_throw([&] { return api_.get({"v1", "ConfigMap"}, "kube-root-ca.crt"); }, exists());
  wait_for_nodes();
  original_nodes_ = api_.list(kNode);
  original_objects_.emplace(plane_.server());
}

void RealCluster::start_nodes() {
  const std::filesystem::path images = plane_.folder().path() / "images";
  std::filesystem::create_directory(images);
  write_image({kShellImage}, images / "shell.tar");
  if (options_.muster_image)
    write_image({fmt::format("{}:{}", kMusterRepository, kMusterTag), MUSTER_BINARY},
                images / "muster.tar");
  for (int index = 0; const std::string& name : options_.nodes) {
    nodes_.emplace_back(plane_, RealNode::Options{name, index++, options_.timings, images})
        .power_on();
  }
}

void RealCluster::restore() {
  for (RealNode& node : nodes_) {
    node.break_gpus({});
    if (node.is_on()) continue;
    // Its death may not have been noticed yet, and its old status would pass for a new one.
    api_.patch_status(kNode, node.name(), "status: {allocatable: {nvidia.com/gpu: '0'}}");
    node.power_on();
  }
  for (const Object& original : original_nodes_) restore_node_object(original);
  const auto remove_additions = [&] {
    std::vector<std::string> paths = original_objects_->remove_additions();
    // Every deletion may cause further events.
    std::erase_if(
        paths, [](const std::string& path) { return path.find("/events/") != std::string::npos; });
    return paths;
  };
  wait_or_throw(remove_additions, testing::IsEmpty());
  wait_for_nodes();
}

// Undoes cordons, taints, labels, annotations and further conditions.
void RealCluster::restore_node_object(const Object& original) {
  const std::string path = api_.path(kNode, original.name());
  api_.client().require({"PATCH", path,
                         fmt::format(R"([{{"op": "add", "path": "/spec", "value": {}}},
                                         {{"op": "add", "path": "/metadata/labels", "value": {}}},
                                         {{"op": "add", "path": "/metadata/annotations", "value": {}}}])",
                                     original["spec"].json(), original["metadata"]["labels"].json(),
                                     original["metadata"]["annotations"].json()),
                         "application/json-patch+json"});
  const Object node = api_.get(kNode, original.name());
  for (const formats::Value& condition : node["status"]["conditions"].items()) {
    const std::string type = condition["type"].text();
    if (dialects::find_condition(original["status"], type)) continue;
    api_.client().require(
        {"PATCH", path + "/status",
         fmt::format(R"({{"status": {{"conditions": [{{"type": "{}", "$patch": "delete"}}]}}}})",
                     type),
         kube::kStrategicMergePatch});
  }
}

void RealCluster::wait_for_nodes() {
  for (RealNode& node : nodes_) {
    const auto obstacle = [&] {
      plane_.require_running();
      node.require_running();
      return why_unusable(node.name());
    };
    wait_or_throw(obstacle, "");
  }
}

std::string RealCluster::why_unusable(const std::string& node) {
  const Object object = api_.get(kNode, node);
  if (!dialects::has_condition(object["status"], "Ready")) return node + " is not ready";
  if (object["spec"]["taints"]) return node + " has the taints " + object["spec"]["taints"].json();
  if (object["status"]["allocatable"]["nvidia.com/gpu"].integer() != kPluginGpus)
    return node + " lacks GPUs";
  if (object["status"]["allocatable"][sandbox::kVgpuNumber].integer().value_or(0) == 0)
    return node + " lacks vGPUs";
  if (!api_.get({"resource.k8s.io/v1", "ResourceSlice"}, node))
    return node + " has no ResourceSlice";
  return {};
}

std::string RealCluster::log_of(const std::string& pod, const std::string& container) {
  const kube::Response response =
      api_.client().call({.path = api_.path(kPod, pod) + "/log?container=" + container});
  return response.ok() ? response.body : "no log: " + kube::describe(response);
}

RealNode& RealCluster::node(const std::string& name) {
  const auto found = std::ranges::find(nodes_, name, &RealNode::name);
  if (found == nodes_.end()) throw std::runtime_error("there is no node named " + name);
  return *found;
}

}  // namespace muster::test
