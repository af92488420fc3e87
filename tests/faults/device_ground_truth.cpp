#include "faults/device_ground_truth.h"

#include <algorithm>
#include <ranges>

#include "faults/manifests.h"
#include "model/overloaded.h"

namespace muster::faults {

void DeviceGroundTruth::set(const dialects::Object& object, bool exists) {
  using namespace dialects;
  const auto keep = [&](auto& all, const std::string& key, const auto& one) {
    all.erase(key);
    if (exists) all.emplace(key, one);
  };
  const auto follow = [&](const OwnerObject& owner, size_t task) {
    suspended.erase(task);
    if (exists && owner.suspended && !owner.ended()) suspended.insert(task);
  };
  std::visit(
      Overloaded{
          [&](const Pod& pod) { keep(pods, pod.metadata.uid, pod); },
          [&](const NodeObject& node) { keep(nodes, node.metadata.name, node); },
          [&](const ResourceClaim& claim) { keep(device_claims, claim.metadata.name, claim); },
          [&](const PersistentVolumeClaim& claim) {
            keep(volume_claims, claim.metadata.name, claim);
          },
          [&](const PersistentVolume& volume) { keep(volumes, volume.metadata.name, volume); },
          [&](const Job& job) { follow(job, task_of(job.pods)); },
          [&](const FrameworkJob& job) { follow(job, task_of(job.roles.at(0).pods)); },
          [](const auto& /*other*/) {},
      },
      object);
}

const Task& DeviceGroundTruth::work_of(const dialects::Pod& pod) const {
  return scenario.tasks[task_of(pod.spec)];
}

const Machine& DeviceGroundTruth::machine_of(const std::string& node) const {
  for (const MachineGroup& group : scenario.groups) {
    if (node.starts_with(group.machine.name)) return group.machine;
  }
  return *std::ranges::find(scenario.machines, node, &Machine::name);
}

std::string DeviceGroundTruth::node_of_volume(const std::string& volume) const {
  for (const Machine& machine : scenario.machines) {
    for (int index = 0; index < machine.local_volumes; ++index) {
      if (machine.local_volume(index) == volume) return machine.name;
    }
  }
  return {};
}

const dialects::PersistentVolumeClaim& DeviceGroundTruth::volume_claim(size_t index) const {
  return volume_claims.at(scenario.volume_claims[index].name);
}

std::vector<std::string> DeviceGroundTruth::claims_of(const dialects::Pod& pod) {
  std::vector<std::string> names;
  for (const dialects::ClaimEntry& entry : pod.spec.common->device_claims)
    names.push_back(entry.claim);
  if (!pod.extended_claim->empty()) names.push_back(*pod.extended_claim);
  return names;
}

std::vector<const dialects::Pod*> DeviceGroundTruth::pods_on(const std::string& node) const {
  std::vector<const dialects::Pod*> found;
  for (const dialects::Pod& pod : pods | std::views::values) {
    if (pod.spec.node == node && !pod.ended()) found.push_back(&pod);
  }
  return found;
}

DeviceGroundTruth::Load DeviceGroundTruth::load_of(const std::string& node) const {
  Load load;
  for (const dialects::Pod* pod : pods_on(node)) {
    if (disputed.contains(pod->metadata.uid)) continue;
    const Task& work = work_of(*pod);
    if (work.request == Task::Request::Limit && !machine_of(node).has_dra_gpus)
      load.whole_gpus += work.gpus;
    for (const DeviceAllocation& device_allocation : *pod->card_allocations) {
      Card& card = load.cards[device_allocation.device];
      card.memory += device_allocation.amounts.at(std::string(kMemory));
      card.cores += work.cores;
      ++card.sharers;
    }
    for (const size_t claim : work.volume_claims) {
      if (!scenario.volume_claims[claim].is_local) load.attached.insert(claim);
    }
  }
  for (const dialects::ResourceClaim& claim : device_claims | std::views::values) {
    if (!claim.allocation || claim.allocation->node != node) continue;
    for (const DeviceAllocation& device_allocation : claim.allocation->devices)
      load.devices.insert(device_allocation.device);
  }
  return load;
}

}  // namespace muster::faults
