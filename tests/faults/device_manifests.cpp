#include "faults/device_manifests.h"

#include <fmt/format.h>

#include "faults/yaml.h"

namespace muster::faults {
namespace {

constexpr std::string_view kStorage = "storage.k8s.io/v1";

std::string gpu_claim_spec(int gpus) {
  return fmt::format(
      "spec: {{devices: {{requests: [{{name: gpu, exactly: {{deviceClassName: gpu, count: "
      "{}}}}}]}}}}",
      gpus);
}

std::string dra_setting_of(const FaultScenario& scenario) {
  if (scenario.named_claims.empty()) return {};
  std::string text =
      document(kDra, "DeviceClass", "gpu", "spec: {extendedResourceName: nvidia.com/gpu}");
  for (const int gpus : {1, 2, 4}) {
    text += document(kDra, "ResourceClaimTemplate", fmt::format("gpus-{}", gpus),
                     "spec: {" + gpu_claim_spec(gpus) + '}');
  }
  for (const NamedClaim& claim : scenario.named_claims)
    text += document(kDra, "ResourceClaim", claim.name, gpu_claim_spec(claim.gpus));
  return text;
}

std::string storage_setting_of(const FaultScenario& scenario) {
  if (scenario.volume_claims.empty()) return {};
  const auto storage_class = [](std::string_view name, std::string_view provisioner) {
    return document(
        kStorage, "StorageClass", name,
        fmt::format("provisioner: {}, volumeBindingMode: WaitForFirstConsumer", provisioner));
  };
  std::string text = storage_class("local", "kubernetes.io/no-provisioner") +
                     storage_class("attached", kCsiDriver);
  for (const VolumeClaim& claim : scenario.volume_claims) {
    text += document("v1", "PersistentVolumeClaim", claim.name,
                     fmt::format("spec: {{storageClassName: {}, accessModes: [{}], "
                                 "resources: {{requests: {{storage: 1Gi}}}}}}",
                                 claim.is_local ? "local" : "attached",
                                 claim.is_local ? "ReadWriteOnce" : "ReadWriteMany"));
  }
  return text;
}

}  // namespace

std::string device_setting_of(const FaultScenario& scenario) {
  std::string text = dra_setting_of(scenario) + storage_setting_of(scenario);
  for (const Machine& machine : scenario.machines) text += equipment_of(machine);
  return text;
}

std::string equipment_of(const Machine& machine) {
  std::string text;
  if (machine.has_dra_gpus) {
    std::string devices;
    for (int index = 0; index < machine.gpus; ++index)
      devices += "{name: " + card_name(index) + "}, ";
    text += document(kDra, "ResourceSlice", machine.name,
                     fmt::format("spec: {{driver: {0}, nodeName: {1}, pool: {{name: {1}, "
                                 "generation: 1, resourceSliceCount: 1}}, devices: [{2}]}}",
                                 kGpuDriver, machine.name, devices));
  }
  if (machine.attach_limit) {
    text += document(kStorage, "CSINode", machine.name,
                     fmt::format("spec: {{drivers: [{{name: {}, allocatable: {{count: {}}}}}]}}",
                                 kCsiDriver, *machine.attach_limit));
  }
  for (int index = 0; index < machine.local_volumes; ++index) {
    text += document(
        "v1", "PersistentVolume", machine.local_volume(index),
        "spec: {storageClassName: local, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, "
        "local: {path: /disk}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: "
        "[{key: kubernetes.io/hostname, operator: In, values: [" +
            machine.name + "]}]}]}}}");
  }
  return text;
}

std::string manifest_of(const MachineGroup& group) {
  const Machine& machine = group.machine;
  const auto size = [](std::string_view name, int nodes) {
    return fmt::format("cluster.x-k8s.io/cluster-api-autoscaler-node-group-{}: '{}', ", name,
                       nodes);
  };
  const auto capacity = [](std::string_view name, const auto& value) {
    return fmt::format("capacity.cluster-autoscaler.kubernetes.io/{}: '{}', ", name, value);
  };
  return document(
      "cluster.x-k8s.io/v1beta2", "MachineDeployment", machine.name,
      fmt::format("spec: {{replicas: {}}}", group.replicas),
      "annotations: {" + size("min-size", group.least) + size("max-size", group.most) +
          capacity("cpu", 8) + capacity("memory", "64Gi") + capacity("gpu-count", machine.gpus) +
          (machine.has_dra_gpus ? capacity("dra-driver", kGpuDriver) : capacity("gpu-type", kGpu)) +
          capacity("labels", fmt::format("pool=f0,rack=r{},nvidia.com/gpu.memory={}", machine.rack,
                                         kCardMemory)) +
          '}');
}

std::string allocatable_of(const Machine& machine) {
  if (machine.has_dra_gpus) return {};
  std::string text = fmt::format("nvidia.com/gpu: {}", machine.gpus);
  if (machine.sharers == 0) return text;
  return text +
         fmt::format(
             ", volcano.sh/vgpu-number: {}, volcano.sh/vgpu-memory: {}, volcano.sh/vgpu-cores: {}",
             machine.gpus * machine.sharers, machine.gpus * kCardMemory, machine.gpus * 100);
}

std::string register_of(const Machine& machine) {
  if (machine.sharers == 0) return {};
  std::string cards;
  for (int index = 0; index < machine.gpus; ++index)
    cards += fmt::format("{},{},{},NVIDIA-T4,true,hami-core:", card_name(index), machine.sharers,
                         kCardMemory);
  return "volcano.sh/node-vgpu-register: '" + cards + '\'';
}

std::string resources_of(const Task& task) {
  switch (task.request) {
    case Task::Request::Limit:
      return fmt::format("limits: {{nvidia.com/gpu: {}}}", task.gpus);
    case Task::Request::Fraction:
      return {};
    case Task::Request::Vgpu:
      return fmt::format(
          "limits: {{volcano.sh/vgpu-number: {}, volcano.sh/vgpu-memory: {}, {}}}", task.gpus,
          task.card_memory(),
          only_if(task.cores > 0, fmt::format("volcano.sh/vgpu-cores: {}", task.cores)));
    default:
      return "claims: [{name: gpu}]";
  }
}

std::string device_annotations_of(const Task& task) {
  if (task.request != Task::Request::Fraction) return {};
  return fmt::format("gpu-fraction: '0.{}', gpu-fraction-num-devices: '{}', ", task.percent,
                     task.gpus);
}

std::string claims_of(const FaultScenario& scenario, const Task& task) {
  std::string text;
  if (task.request == Task::Request::ClaimTemplate)
    text = fmt::format("resourceClaims: [{{name: gpu, resourceClaimTemplateName: gpus-{}}}], ",
                       task.gpus);
  if (task.request == Task::Request::NamedClaim) {
    text = fmt::format("resourceClaims: [{{name: gpu, resourceClaimName: {}}}], ",
                       scenario.named_claims[task.named_claim].name);
  }
  std::string volumes;
  for (const size_t claim : task.volume_claims) {
    volumes += fmt::format("{{name: {0}, persistentVolumeClaim: {{claimName: {0}}}}}, ",
                           scenario.volume_claims[claim].name);
  }
  return text + only_if(!volumes.empty(), "volumes: [" + volumes + "], ");
}

}  // namespace muster::faults
