#include "tools/sandbox/machines.h"

#include <algorithm>
#include <array>
#include <map>

#include <absl/strings/ascii.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/autoscaling/cluster_api.h"
#include "dialects/fields.h"
#include "tools/install/crds.h"

namespace muster::sandbox {
namespace {

namespace json = boost::json;
using dialects::Machine;
using dialects::NodeGroupObject;

constexpr const char* kMachineApi = "cluster.x-k8s.io/v1beta2";
constexpr std::array kGroupKinds = {"MachineDeployment", "MachineSet", "MachinePool"};
constexpr Duration kMachinePeriod{250};

std::string machine_api_path(const std::string& kind, const std::string& ns = {}) {
  return fmt::format("/apis/{}{}/{}s", kMachineApi, ns.empty() ? "" : "/namespaces/" + ns,
                     absl::AsciiStrToLower(kind));
}

std::string stand_in_crd(const std::string& kind) {
  return fmt::format(R"(---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {0}s.cluster.x-k8s.io}}
spec:
  group: cluster.x-k8s.io
  scope: Namespaced
  names: {{kind: {1}, plural: {0}s}}
  versions:
  - name: v1beta2
    served: true
    storage: true
    subresources: {{scale: {{specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}}}
    additionalPrinterColumns: [{{name: Replicas, type: integer, jsonPath: .spec.replicas}}]
    schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}
)",
                     absl::AsciiStrToLower(kind), kind);
}

std::string booted_node(const NodeGroupObject& group, const std::string& name) {
  Node node = group.machine;
  node.name = name;
  json::array taints;
  for (const auto& [key, value, effect] : node.taints)
    taints.push_back(
        json::object{{"key", key},
                     {"value", value},
                     {"effect", dialects::kEffectNames.at(static_cast<size_t>(effect))}});
  json::object manifest = json::parse(dialects::node_manifest(node)).as_object();
  manifest["spec"] = json::object{{"providerID", "sandbox://" + name}, {"taints", taints}};
  return json::serialize(manifest);
}

class MachineReconciler {
 public:
  MachineReconciler(http::ApiServer server, bool shares_gpus)
      : client_(std::move(server), /*retries=*/0), shares_gpus_(shares_gpus) {}

  void reconcile_all() {
    formats::JsonParser parser;
    std::map<std::string, std::vector<Machine>> machines;
    for (const formats::Value& object :
         parser.parse(client_.require({.path = machine_api_path("Machine")}))["items"].items()) {
      Machine machine = dialects::decode_machine(object);
      machines[machine.group].push_back(std::move(machine));
    }
    for (const char* kind : kGroupKinds) {
      for (const formats::Value& object :
           parser.parse(client_.require({.path = machine_api_path(kind)}))["items"].items()) {
        const NodeGroupObject group = dialects::decode_machine_group(object);
        if (group.is_scaled && group.error.empty())
          reconcile(group, std::move(machines[group.key()]));
      }
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  void reconcile(const NodeGroupObject& group, std::vector<Machine> machines) {
    const std::string collection = machine_api_path("Machine", group.metadata.ns);
    std::ranges::stable_partition(machines,
                                  [](const Machine& one) { return one.delete_mark.empty(); });
    for (; std::ssize(machines) > group.target; machines.pop_back()) {
      client_.call({"DELETE", "/api/v1/nodes/" + machines.back().metadata.name});
      client_.require({"DELETE", collection + '/' + machines.back().metadata.name});
    }
    for (int64_t count = std::ssize(machines); count < group.target; ++count)
      client_.require(
          {"POST", collection, new_machine(group, group.stock && count >= *group.stock)});
    for (const Machine& machine : machines) {
      const auto booting = booting_.find(machine.metadata.name);
      if (booting == booting_.end() || booting->second > Clock::now()) continue;
      const std::string node = booted_node(group, machine.metadata.name);
      client_.call({"POST", "/api/v1/nodes", shares_gpus_ ? with_shared_gpus(node) : node});
      booting_.erase(booting);
    }
  }

  std::string new_machine(const NodeGroupObject& group, bool fails) {
    const std::string name = fmt::format("{}-{}", group.metadata.name, made_++);
    const json::object owner = {{"apiVersion", kMachineApi},
                                {"kind", group.kind},
                                {"name", group.metadata.name},
                                {"uid", group.metadata.uid},
                                {"controller", true}};
    json::object machine = {
        {"apiVersion", kMachineApi},
        {"kind", "Machine"},
        {"metadata", json::object{{"name", name}, {"ownerReferences", json::array(1, owner)}}}};
    if (fails) {
      machine["status"] =
          json::object{{"phase", "Failed"}, {"failureMessage", "it is out of stock"}};
    } else {
      machine["spec"] = json::object{{"providerID", "sandbox://" + name}};
      booting_[name] = Clock::now() + group.options.boot_time.value_or(Duration{});
    }
    return json::serialize(machine);
  }

  http::Client client_;
  bool shares_gpus_;
  std::map<std::string, Clock::time_point> booting_;
  int64_t made_ = 0;
};

}  // namespace

MachineController::MachineController(const http::ApiServer& server, bool shares_gpus) {
  std::string manifests = stand_in_crd("Machine");
  for (const char* kind : kGroupKinds) manifests += stand_in_crd(kind);
  http::Client client(server);
  install::install_crds(client, manifests);
  thread_ = std::jthread([server, shares_gpus](const std::stop_token& stop) {
    MachineReconciler machine_reconciler(server, shares_gpus);
    for (; !stop.stop_requested(); std::this_thread::sleep_for(kMachinePeriod)) {
      try {
        machine_reconciler.reconcile_all();
      } catch (const std::runtime_error&) {
        continue;  // the next round starts from what the server then has
      }
    }
  });
}

void create_node_groups(http::Client& client, const GpuCluster& cluster) {
  const auto create = [&](const std::string& name, int most, const std::string& price) {
    const std::string size = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-";
    const std::string capacity = "capacity.cluster-autoscaler.kubernetes.io/";
    const json::object annotations = {
        {size + "min-size", "0"},
        {size + "max-size", std::to_string(most)},
        {capacity + "cpu", std::to_string(cluster.cpus_per_node)},
        {capacity + "memory", "1Ti"},
        {capacity + "gpu-type", dialects::kGpuResource},
        {capacity + "gpu-count", std::to_string(cluster.gpus_per_node)},
        {capacity + "labels",
         fmt::format("pool=gpu,karpenter.sh/capacity-type={0},{1}=cloud,{2}={0}", name,
                     dialects::kBlockLabel, dialects::kRackLabel)},
        {"muster.dev/boot-time", "10s"},
        {"muster.dev/price", price}};
    const json::object group = {
        {"apiVersion", kMachineApi},
        {"kind", "MachineDeployment"},
        {"metadata", json::object{{"name", name}, {"annotations", annotations}}},
        {"spec", json::object{{"replicas", 0}}}};
    client.require(
        {"POST", machine_api_path("MachineDeployment", "default"), json::serialize(group)});
  };
  create("spot", 8, "10");
  create("on-demand", 32, "30");
}

}  // namespace muster::sandbox
