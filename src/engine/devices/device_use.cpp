#include "engine/devices/device_use.h"

#include <algorithm>

namespace muster::engine {

void DeviceUse::count(const Devices& devices, std::span<const DeviceAllocation> allocations,
                      int sign, bool is_hold) {
  for (const DeviceAllocation& allocation : allocations) {
    if (!allocation.claim.empty() && !count_pod(allocation, sign)) continue;
    const auto device = std::ranges::find(devices.all, allocation.device, &Device::name);
    if (device == devices.all.end() || allocation.admin_access) continue;
    Shares shares;
    for (const DeviceCapacity& capacity : device->capacities) {
      const auto amount = allocation.amounts.find(capacity.name);
      const Amount otherwise = allocation.amounts.empty() ? capacity.amount : 0;
      shares.push_back(amount == allocation.amounts.end() ? otherwise : amount->second);
    }
    count(devices, device - devices.all.begin(), shares, sign, is_hold && allocation.claim.empty());
  }
}

void DeviceUse::count(const Devices& devices, size_t device, const Shares& shares, int sign,
                      bool is_hold) {
  cards_.resize(devices.all.size());
  Card& card = cards_[device];
  const Device& spec = devices.all[device];
  const auto times_taken = [&] { return card.holds + (card.sharers > card.holds ? 1 : 0); };
  const int before = times_taken();
  card.used.resize(shares.size());
  for (size_t capacity = 0; capacity < shares.size(); ++capacity)
    card.used[capacity] += sign * shares[capacity];
  card.sharers += sign;
  card.holds += is_hold && !spec.shareable ? sign : 0;
  whole_gpus_ += spec.is_whole_gpu ? times_taken() - before : 0;
  unlisted_ += spec.thousandths * (times_taken() - before);
  if (card.sharers != (sign > 0 ? 1 : 0)) return;
  counters_.resize(devices.counters.size());
  for (const auto& [counter, amount] : spec.consumes) counters_[counter] += sign * amount;
}

void DeviceUse::count_unallocated(const Devices& devices, Amount thousandths, int sign) {
  if (devices.unlisted.accelerators() > 0) {
    unlisted_ += sign * thousandths;
  } else {
    whole_gpus_ += sign * whole_cards(thousandths);
  }
}

bool DeviceUse::count_pod(const DeviceAllocation& allocation, int sign) {
  auto known = std::ranges::find(shared_, allocation, &SharedAllocation::allocation);
  if (known == shared_.end()) known = shared_.insert(known, {allocation});
  if ((known->pods += sign) > 0) return sign > 0 && known->pods == 1;
  shared_.erase(known);
  return true;
}

std::vector<DeviceAllocation> DeviceUse::allocations_of(const std::string& claim) const {
  std::vector<DeviceAllocation> allocations;
  for (const SharedAllocation& one : shared_) {
    if (one.allocation.claim == claim) allocations.push_back(one.allocation);
  }
  return allocations;
}

bool DeviceUse::is_of_shared_claim(const std::string& device) const {
  return std::ranges::any_of(
      shared_, [&](const SharedAllocation& one) { return one.allocation.device == device; });
}

bool DeviceUse::is_overdrawn(const Devices& devices, size_t device) const {
  const Device& spec = devices.all[device];
  for (size_t capacity = 0; capacity < spec.capacities.size(); ++capacity) {
    if (used(device, capacity) > spec.capacities[capacity].amount) return true;
  }
  return sharers(device) > (spec.shareable ? spec.max_sharers : 1) ||
         std::ranges::any_of(spec.consumes, [&](const auto& part) {
           return counted(part.first) > devices.counters[part.first];
         });
}

}  // namespace muster::engine
