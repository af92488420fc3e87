#include "engine/devices/device_use.h"

#include <algorithm>

namespace muster::engine {

void DeviceUse::count(const Devices& devices, std::span<const Grant> grants, int sign,
                      bool is_hold) {
  for (const Grant& grant : grants) {
    if (!grant.claim.empty() && !count_pod(grant, sign)) continue;
    const auto device = std::ranges::find(devices.all, grant.device, &Device::name);
    if (device == devices.all.end() || grant.only_observes) continue;
    Shares shares;
    for (const Capacity& capacity : device->capacities) {
      const auto amount = grant.amounts.find(capacity.name);
      const Amount otherwise = grant.amounts.empty() ? capacity.amount : 0;
      shares.push_back(amount == grant.amounts.end() ? otherwise : amount->second);
    }
    count(devices, device - devices.all.begin(), shares, sign, is_hold && grant.claim.empty());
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

void DeviceUse::count_owed(const Devices& devices, Amount thousandths, int sign) {
  if (devices.unlisted.accelerators() > 0) {
    unlisted_ += sign * thousandths;
  } else {
    whole_gpus_ += sign * whole_cards(thousandths);
  }
}

bool DeviceUse::count_pod(const Grant& grant, int sign) {
  auto known = std::ranges::find(shared_, grant, &SharedGrant::grant);
  if (known == shared_.end()) known = shared_.insert(known, {grant});
  if ((known->pods += sign) > 0) return sign > 0 && known->pods == 1;
  shared_.erase(known);
  return true;
}

std::vector<Grant> DeviceUse::grants_of(const std::string& claim) const {
  std::vector<Grant> grants;
  for (const SharedGrant& one : shared_) {
    if (one.grant.claim == claim) grants.push_back(one.grant);
  }
  return grants;
}

bool DeviceUse::is_of_shared_claim(const std::string& device) const {
  return std::ranges::any_of(shared_,
                             [&](const SharedGrant& one) { return one.grant.device == device; });
}

bool DeviceUse::is_overdrawn(const Devices& devices, size_t device) const {
  const Device& spec = devices.all[device];
  for (size_t capacity = 0; capacity < spec.capacities.size(); ++capacity) {
    if (used(device, capacity) > spec.capacities[capacity].amount) return true;
  }
  return sharers(device) > (spec.shareable ? spec.most_sharers : 1) ||
         std::ranges::any_of(spec.consumes, [&](const auto& part) {
           return counted(part.first) > devices.counters[part.first];
         });
}

}  // namespace muster::engine
