#include "engine/reservations/reserved_devices.h"

#include <algorithm>

namespace muster::engine {
namespace {

// Whether any of the node's cards satisfies the request. It is then enough to reserve a number of
// cards, as with a device plugin.
bool takes_any_cards(const Devices& devices, const DeviceRequest& request) {
  if (request.requests.size() != 1 || request.requests[0].size() != 1 ||
      !request.constraints.empty() || !request.allocated.empty() || !devices.counters.empty())
    return false;
  const DeviceChoice& choice = request.requests[0][0];
  return choice.claim.empty() && !choice.takes_all && request.thousandths > 0 &&
         std::ranges::all_of(devices.all, [&](const Device& device) {
           const bool suits = matches(choice.attributes, device.attributes);
           return device.thousandths > 0 ? suits && !device.shareable : !suits;
         });
}

}  // namespace

ReservedDevices::ReservedDevices(const Ledger& ledger, NodeId node)
    : ledger_(ledger),
      node_(node),
      devices_(*ledger.node(node).devices),
      present_(ledger.device_use(node)),
      idle_gpus_(ledger.free_resources().free(devices_.resource, node)) {}

DeviceAllocations ReservedDevices::choose(const PodShape& shape) {
  if (shape.devices.empty()) return {};
  NodeDevices devices = ledger_.devices(node_, shape);
  devices.earlier = &present_;
  DeviceAllocations allocations = choose_devices(devices, shape.devices);
  const bool takes_any = takes_any_cards(devices_, shape.devices);
  counts_cards_ |= takes_any;
  if (!allocations && !takes_any) keep_all_for(shape.devices);
  for (const DeviceAllocation& allocation : *allocations) {
    const auto device = std::ranges::find(devices_.all, allocation.device, &Device::name);
    if (device == devices_.all.end() || device->shareable || device->is_whole_gpu) continue;
    // A shared claim's device is always reserved, or a new pod could join the claim and outlast its
    // present users.
    if (!takes_any || present_.is_of_shared_claim(device->name)) whole_.insert(allocation);
  }
  return allocations;
}

// The pod waits for work with no known end, so it must get whichever matching devices come free.
void ReservedDevices::keep_all_for(const DeviceRequest& request) {
  for (const Device& device : devices_.all) {
    const auto suits = [&](const DeviceChoice& choice) {
      return matches(choice.attributes, device.attributes);
    };
    const auto may_take = [&](const auto& choices) { return std::ranges::any_of(choices, suits); };
    if (std::ranges::any_of(request.requests, may_take) ||
        std::ranges::count(request.allocated, device.name, &DeviceAllocation::device) > 0)
      whole_.insert({.device = device.name});
  }
}

Amount ReservedDevices::keep_what_is_taken() {
  const DeviceUse& later = ledger_.device_use(node_);
  const Amount idle_later = ledger_.free_resources().free(devices_.resource, node_);
  if (counts_cards_) owed_ = std::max(owed_, later.unlisted() - present_.unlisted());
  const auto is_vacated = [&](size_t device) {
    return devices_.all[device].is_whole_gpu && present_.sharers(device) > 0 &&
           later.sharers(device) == 0;
  };
  // The whole GPUs that other pods could take: the idle ones, and those that shares will vacate.
  Amount open = std::max<Amount>(0, idle_gpus_);
  for (size_t device = 0; device < devices_.all.size(); ++device)
    open += static_cast<int>(is_vacated(device));
  for (size_t device = 0; device < devices_.all.size(); ++device) {
    if (devices_.all[device].shareable) keep_share(device, is_vacated(device) && idle_later < open);
  }
  return std::max<Amount>(0, idle_gpus_ - idle_later);
}

// A whole GPU that is idle now needs no reserved share, because the count of whole GPUs covers it.
void ReservedDevices::keep_share(size_t device, bool is_wanted_whole) {
  const Device& spec = devices_.all[device];
  if (spec.is_whole_gpu && present_.sharers(device) == 0) return;
  const DeviceUse& later = ledger_.device_use(node_);
  // A card that has its maximum number of sharers is as full as one with no free memory.
  is_wanted_whole |= later.sharers(device) >= spec.max_sharers;
  for (size_t index = 0; index < spec.capacities.size(); ++index) {
    const DeviceCapacity& capacity = spec.capacities[index];
    const Amount taken = is_wanted_whole ? capacity.amount : later.used(device, index);
    if (const Amount more = taken - present_.used(device, index); more > 0) {
      Amount& kept = shares_[device][capacity.name];
      kept = std::max(kept, more);
    }
  }
}

void ReservedDevices::add_slots(Transaction& transaction) const {
  const auto add = [&](DeviceRequest request, DeviceAllocations allocations) {
    const auto shape = std::make_shared<PodShape>(PodShape{.devices = std::move(request)});
    transaction.add({.node = node_,
                     .state = Slot::State::Nominated,
                     .profile = std::make_shared<PodProfile>(PodProfile{shape}),
                     .allocations = std::move(allocations)});
  };
  std::vector<DeviceAllocation> allocations(whole_.begin(), whole_.end());
  for (const auto& [device, amounts] : shares_)
    allocations.push_back({.device = devices_.all[device].name, .amounts = amounts});
  if (!allocations.empty()) add({}, DeviceAllocations(std::move(allocations)));
  if (owed_ > 0) add({.thousandths = owed_}, {});
}

}  // namespace muster::engine
