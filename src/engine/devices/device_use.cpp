#include "engine/devices/device_use.h"

#include <algorithm>

namespace muster::engine {

int DeviceUse::count(const Devices& devices, const std::vector<Grant>& grants, int sign) {
  int opened = 0;
  for (const Grant& grant : grants) {
    const auto device = std::ranges::find(devices.all, grant.device, &Device::name);
    if (device == devices.all.end() || grant.only_observes) continue;
    Shares shares;
    for (const Capacity& capacity : device->capacities) {
      const auto amount = grant.amounts.find(capacity.name);
      const Amount otherwise = grant.amounts.empty() ? capacity.amount : 0;
      shares.push_back(amount == grant.amounts.end() ? otherwise : amount->second);
    }
    opened += count(devices, device - devices.all.begin(), shares, sign);
  }
  return opened;
}

int DeviceUse::count(const Devices& devices, size_t device, const Shares& shares, int sign) {
  cards_.resize(devices.all.size());
  Card& card = cards_[device];
  card.used.resize(shares.size());
  for (size_t capacity = 0; capacity < shares.size(); ++capacity)
    card.used[capacity] += sign * shares[capacity];
  card.sharers += sign;
  if (card.sharers != (sign > 0 ? 1 : 0)) return 0;
  counters_.resize(devices.counters.size());
  for (const auto& [counter, amount] : devices.all[device].consumes)
    counters_[counter] += sign * amount;
  return devices.all[device].is_whole_gpu ? sign : 0;
}

}  // namespace muster::engine
