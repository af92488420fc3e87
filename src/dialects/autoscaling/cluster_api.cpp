#include "dialects/autoscaling/cluster_api.h"

#include <algorithm>
#include <array>

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

using formats::InputError;
using formats::Value;

constexpr int kMostDraGpus = 128;
constexpr std::string_view kMinSize = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size";
constexpr std::string_view kMaxSize = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size";
constexpr Amount kUsualPodLimit = 110;

std::vector<std::string> entries_in(const Value& list) {
  return absl::StrSplit(list.text(), absl::ByAnyChar(",; \t\r\n"), absl::SkipEmpty());
}

Taint parse_taint(const Value& annotation, const std::string& entry) {
  const size_t colon = entry.rfind(':');
  const std::pair<std::string, std::string> pair =
      absl::StrSplit(entry.substr(0, colon), absl::MaxSplits('=', 1));
  const auto* effect = std::ranges::find_if(kEffectNames, [&](const char* name) {
    return colon != std::string::npos && equals_ignoring_case(entry.substr(colon + 1), name);
  });
  if (pair.first.empty() || effect == kEffectNames.end())
    annotation.reject("expected taints such as key=value:NoSchedule");
  return {pair.first, pair.second, static_cast<Effect>(effect - kEffectNames.begin())};
}

class GroupReader {
 public:
  GroupReader(const Value& object, NodeGroupObject& group)
      : annotations_(object["metadata"]["annotations"]), group_(group) {}

  // Collects errors and carries on, so that every invalid annotation is reported.
  template <typename Read>
  void read(std::string_view annotation, const Read& reader) {
    try {
      if (const Value value = annotations_[annotation]) reader(value);
    } catch (const InputError& error) {
      add_error(error.what());
    }
  }

  void read_sizes() {
    const auto size = [](const Value& value) { return decode_int32(value, 0, kMaxGroupSize, 0); };
    read(kMinSize, [&](const Value& value) { group_.min_size = size(value); });
    read(kMaxSize, [&](const Value& value) { group_.max_size = size(value); });
    for (const std::string_view annotation : {kMinSize, kMaxSize}) {
      if (!annotations_[annotation]) add_error(fmt::format("{} is missing", annotation));
    }
    if (group_.error.empty() && group_.max_size < group_.min_size)
      add_error(fmt::format("{} is below {}", kMaxSize, kMinSize));
  }

  void read_machine() {
    Node& machine = group_.machine;
    const auto amount = [&](std::string_view name, std::string_view resource) {
      read(capacity(name), [&](const Value& value) {
        const std::optional<Amount> parsed = parse_amount(resource, value.text());
        if (!parsed) value.reject(fmt::format("\"{}\" is no quantity", value.text()));
        machine.allocatable.set(resource, *parsed);
      });
    };
    amount("cpu", kCpu);
    amount("memory", kMemory);
    amount("ephemeral-disk", "ephemeral-storage");
    machine.allocatable.set(kPods, kUsualPodLimit);
    amount("maxPods", kPods);
    const std::string gpu = annotations_[capacity("gpu-type")].text();
    if (!gpu.empty()) amount("gpu-count", gpu);
    group_.dra_driver = annotations_[capacity("dra-driver")].text();
    read(capacity("gpu-count"), [&](const Value& value) {
      if (!group_.dra_driver.empty()) group_.dra_gpus = decode_int32(value, 0, kMostDraGpus, 0);
      if (gpu.empty() && group_.dra_driver.empty()) add_error(capacity("gpu-type") + " is missing");
    });
    read(capacity("labels"), [&](const Value& value) {
      for (const std::string& entry : entries_in(value)) {
        const size_t equals = entry.find('=');
        if (equals == 0 || equals == std::string::npos)
          value.reject("expected labels such as pool=gpu,zone=a");
        machine.labels.set(entry.substr(0, equals), entry.substr(equals + 1));
      }
    });
    read(capacity("taints"), [&](const Value& value) {
      for (const std::string& entry : entries_in(value)) {
        Taint taint = parse_taint(value, entry);
        std::erase_if(machine.taints, [&](const Taint& one) {
          return one.key == taint.key && one.effect == taint.effect;
        });
        machine.taints.push_back(std::move(taint));
      }
    });
    if (machine.allocatable[kCpu] > 0 && machine.allocatable[kMemory] > 0) return;
    machine.allocatable = {};
    if (group_.target == 0 && group_.error.empty())
      add_error(fmt::format("it has no nodes, and so needs {} and {}", capacity("cpu"),
                            capacity("memory")));
  }

  void read_options() {
    NodeGroupObject::Options& options = group_.options;
    const auto option = [](std::string_view name) {
      return fmt::format("cluster.x-k8s.io/autoscaling-options-{}", name);
    };
    const auto number = [&](std::string_view annotation, std::optional<double>& field) {
      read(annotation, [&](const Value& value) { field = decode_number(value, 0); });
    };
    const auto time = [&](std::string_view annotation, std::optional<Duration>& field) {
      read(annotation, [&](const Value& value) { field = decode_duration(value); });
    };
    number(option("scaledownutilizationthreshold"), options.utilization_threshold);
    number(option("scaledowngpuutilizationthreshold"), options.gpu_utilization_threshold);
    time(option("scaledownunneededtime"), options.idle_time);
    time(option("maxnodeprovisiontime"), options.provision_time);
    time("muster.dev/boot-time", options.boot_time);
    number("muster.dev/price", group_.price);
    read("muster.dev/stock",
         [&](const Value& value) { group_.stock = decode_integer(value, 0, kMaxGroupSize, 0); });
  }

 private:
  static std::string capacity(std::string_view name) {
    return fmt::format("capacity.cluster-autoscaler.kubernetes.io/{}", name);
  }
  void add_error(std::string_view error) {
    group_.error += fmt::format("{}{}", group_.error.empty() ? "" : "; ", error);
  }

  Value annotations_;
  NodeGroupObject& group_;
};

// Cluster API copies the labels of these domains from a Machine to its node.
bool reaches_node(const std::string& label) {
  const std::string domain = '.' + label.substr(0, label.find('/'));
  return domain == ".node-role.kubernetes.io" ||
         domain.ends_with(".node-restriction.kubernetes.io") ||
         domain.ends_with(".node.cluster.x-k8s.io");
}

Node machine_in(const Value& machines, const Value& infrastructure) {
  const Value info = infrastructure["status"]["nodeInfo"];
  const auto or_else = [](const Value& value, const char* usual) {
    return value ? value.text() : usual;
  };
  Node machine{.labels = {{"kubernetes.io/arch", or_else(info["architecture"], "amd64")},
                          {"kubernetes.io/os", or_else(info["operatingSystem"], "linux")}},
               .taints = decode_taints(machines["spec"]["taints"]),
               .allocatable = decode_resources(infrastructure["status"]["capacity"])};
  for (const auto& [key, value] : decode_labels(machines["metadata"]["labels"])) {
    if (reaches_node(key)) machine.labels.set(key, value);
  }
  if (const Value zone = machines["spec"]["failureDomain"])
    machine.labels.set("topology.kubernetes.io/zone", zone.text());
  return machine;
}

}  // namespace

NodeGroupObject decode_machine_group(const Value& object, const Value& infrastructure) {
  NodeGroupObject group{decode_metadata(object, ResourceScope::Namespaced),
                        object["apiVersion"].text(), object["kind"].text()};
  capture_error(group.error, [&] {
    const Value annotations = object["metadata"]["annotations"];
    const std::optional<OwnerReference> owner = decode_controller(object);
    group.is_scaled = (annotations[kMinSize] || annotations[kMaxSize]) &&
                      !annotations["cluster.x-k8s.io/paused"] && !group.metadata.deleting &&
                      !(owner && owner->kind.starts_with("MachineDeployment"));
    if (!group.is_scaled) return;
    group.target = decode_int32(object["spec"]["replicas"], 0, kMaxGroupSize, 0);
    group.machine = machine_in(object["spec"]["template"], infrastructure);
    for (const std::string& id : object["spec"]["providerIDList"].texts())
      group.instances.push_back({.id = id, .provider_id = id, .is_fixed = true});
    GroupReader reader(object, group);
    reader.read_sizes();
    reader.read_machine();
    reader.read_options();
  });
  return group;
}

Machine decode_machine(const Value& object) {
  Machine machine{decode_metadata(object, ResourceScope::Namespaced)};
  const Value labels = object["metadata"]["labels"];
  const std::optional<OwnerReference> owner = decode_controller(object);
  const auto group = [&](std::string_view kind, const std::string& name) {
    return fmt::format("{}/{}/{}", kind, machine.metadata.ns, name);
  };
  if (const Value name = labels["cluster.x-k8s.io/deployment-name"]) {
    machine.group = group("MachineDeployment", name.text());
  } else if (owner) {
    machine.group = group(owner->kind.substr(0, owner->kind.find('.')), owner->name);
  }
  const Value status = object["status"];
  machine.instance = {machine.metadata.name, object["spec"]["providerID"].text(),
                      status["nodeRef"]["name"].text()};
  machine.delete_mark = object["metadata"]["annotations"][kDeleteMachine].text();
  const Value failure = status["failureMessage"]
                            ? status["failureMessage"]
                            : status["deprecated"]["v1beta1"]["failureMessage"];
  if (machine.metadata.deleting) {
    machine.instance.state = Instance::State::Leaving;
  } else if (failure || status["phase"].text() == "Failed") {
    machine.instance.state = Instance::State::Failed;
    machine.instance.error = failure ? failure.text() : "its phase is Failed";
  }
  return machine;
}

}  // namespace muster::dialects
