#include "engine/timeline/device_reserve.h"

#include <algorithm>

namespace muster::engine {

DeviceReserve::DeviceReserve(const Ledger& ledger, NodeId node)
    : ledger_(ledger),
      node_(node),
      devices_(*ledger.node(node).devices),
      present_(ledger.device_use(node)),
      idle_gpus_(ledger.columns().free(devices_.resource, node)) {}

Grants DeviceReserve::choose(const PodShape& shape) {
  if (shape.devices.empty()) return {};
  DeviceScene scene = ledger_.devices(node_, shape);
  scene.earlier = &present_;
  Grants grants = choose_devices(scene, shape.devices);
  for (const Grant& grant : *grants) {
    const auto device = std::ranges::find(devices_.all, grant.device, &Device::name);
    // One that is in use now is kept too, or a pod could join its claim and outlast the others.
    if (device != devices_.all.end() && !device->shareable && !device->is_whole_gpu)
      whole_.insert(grant);
  }
  return grants;
}

Amount DeviceReserve::keep_what_is_taken() {
  const DeviceUse& later = ledger_.device_use(node_);
  const Amount idle_later = ledger_.columns().free(devices_.resource, node_);
  const auto is_vacated = [&](size_t device) {
    return devices_.all[device].is_whole_gpu && present_.sharers(device) > 0 &&
           later.sharers(device) == 0;
  };
  // The whole GPUs that newcomers could occupy: the idle ones, and those that shares will leave.
  Amount open = std::max<Amount>(0, idle_gpus_);
  for (size_t device = 0; device < devices_.all.size(); ++device)
    open += static_cast<int>(is_vacated(device));
  for (size_t device = 0; device < devices_.all.size(); ++device) {
    if (devices_.all[device].shareable) keep_share(device, is_vacated(device) && idle_later < open);
  }
  return std::max<Amount>(0, idle_gpus_ - idle_later);
}

// A whole GPU that is idle now is kept by the count of those.
void DeviceReserve::keep_share(size_t device, bool is_wanted_whole) {
  const Device& spec = devices_.all[device];
  if (spec.is_whole_gpu && present_.sharers(device) == 0) return;
  const DeviceUse& later = ledger_.device_use(node_);
  // A card with no place for another sharer is as full as one with no memory.
  is_wanted_whole |= later.sharers(device) >= spec.most_sharers;
  for (size_t index = 0; index < spec.capacities.size(); ++index) {
    const Capacity& capacity = spec.capacities[index];
    const Amount taken = is_wanted_whole ? capacity.amount : later.used(device, index);
    if (const Amount more = taken - present_.used(device, index); more > 0) {
      Amount& kept = shares_[device][capacity.name];
      kept = std::max(kept, more);
    }
  }
}

Grants DeviceReserve::grants() const {
  std::vector<Grant> grants(whole_.begin(), whole_.end());
  for (const auto& [device, amounts] : shares_)
    grants.push_back({.device = devices_.all[device].name, .amounts = amounts});
  return Grants::unless_blank(std::move(grants));
}

}  // namespace muster::engine
