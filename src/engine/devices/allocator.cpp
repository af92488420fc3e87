#include "engine/devices/allocator.h"

#include <algorithm>
#include <span>

namespace muster::engine {
namespace {

using Shares = DeviceUse::Shares;

constexpr int kSteps = 2000;

bool has_type(const Device& device, const std::vector<std::string>& types) {
  const std::string* own = device.attributes.find("type");
  return own && std::ranges::any_of(types, [&](const std::string& type) {
           return own->find(type) != std::string::npos;
         });
}

Amount rounded(const Capacity& capacity, Amount asked) {
  if (!capacity.sizes.empty()) {
    const auto size = std::ranges::lower_bound(capacity.sizes, asked);
    return size == capacity.sizes.end() ? kMaxAmount : *size;
  }
  Amount share = std::max(asked, capacity.least);
  if (capacity.step > 0)
    share += (capacity.step - (share - capacity.least) % capacity.step) % capacity.step;
  return share > capacity.most ? kMaxAmount : share;
}

// What the choice would take of the device. Nothing if that would not do even when idle.
std::optional<Shares> shares_of(const Device& device, const DeviceChoice& choice) {
  if (!device.healthy || !matches(choice.attributes, device.attributes) ||
      (!choice.types.empty() && !has_type(device, choice.types)) ||
      (!choice.barred_types.empty() && has_type(device, choice.barred_types))) {
    return std::nullopt;
  }
  Shares shares;
  size_t named = 0;
  for (const Capacity& capacity : device.capacities) {
    Amount share = capacity.usual.value_or(capacity.amount);
    if (const auto asked = choice.amounts.find(capacity.name); asked != choice.amounts.end()) {
      share = rounded(capacity, asked->second);
      ++named;
    } else if (choice.millionths > 0 && (capacity.name == kMemory || !capacity.usual)) {
      const double part =
          static_cast<double>(capacity.amount) * static_cast<double>(choice.millionths) / 1e6;
      share = rounded(capacity, std::max<Amount>(1, static_cast<Amount>(part)));
    }
    if (share > capacity.amount) return std::nullopt;
    shares.push_back(device.shareable ? share : capacity.amount);
  }
  return named == choice.amounts.size() ? std::optional(std::move(shares)) : std::nullopt;
}

// How many more such shares the device takes, whatever else opening it would need.
Amount room_on(const Device& device, size_t index, const DeviceUse& use, const Shares& shares) {
  Amount room = (device.shareable ? device.most_sharers : 1) - use.sharers(index);
  for (size_t capacity = 0; capacity < shares.size(); ++capacity) {
    if (shares[capacity] > 0)
      room = std::min(room, (device.capacities[capacity].amount - use.used(index, capacity)) /
                                shares[capacity]);
  }
  return std::max<Amount>(0, room);
}

// Depth first through the requests, on a copy of what is in use.
class Allocator {
 public:
  Allocator(const DeviceScene& scene, const DeviceWish& wish)
      : devices_(scene.devices), use_(scene.use), idle_gpus_(scene.idle_gpus), wish_(wish) {}

  // What it takes stays taken for the next call.
  bool allocate() {
    picks_.clear();
    const bool is_one = wish_.requests.size() == 1 && wish_.requests[0][0].count == 1 &&
                        !wish_.requests[0][0].takes_all;
    for (const std::string_view link : kLinks) {
      const auto has_it = [&](const Device& device) {
        return device.attributes.find(link) != nullptr;
      };
      if (!is_one && std::ranges::any_of(devices_.all, has_it) && search(link)) return true;
    }
    return search({});
  }

  std::vector<Grant> grants() const {
    std::vector<Grant> grants;
    grants.reserve(picks_.size());
    for (const auto& [choice, index, shares] : picks_) {
      const Device& device = devices_.all[index];
      Grant& grant =
          grants.emplace_back(Grant{choice->name, device.name, {}, choice->only_observes});
      for (size_t capacity = 0; device.shareable && capacity < shares.size(); ++capacity)
        grant.amounts[device.capacities[capacity].name] = shares[capacity];
    }
    return grants;
  }

 private:
  struct Pick {
    const DeviceChoice* choice;
    size_t device;
    Shares shares;
  };

  bool search(std::string_view link) {
    link_ = link;
    steps_ = kSteps;
    return meet(0);
  }

  bool meet(size_t request) {
    if (request == wish_.requests.size()) return true;
    for (const DeviceChoice& choice : wish_.requests[request]) {
      const std::vector<Pick> candidates = list_candidates(choice);
      const size_t count = choice.takes_all ? candidates.size() : choice.count;
      if (count > 0 && take(request, candidates, count)) return true;
      // A link is no reason to fall back on a later choice.
      if (!link_.empty()) break;
    }
    return false;
  }

  // Those in use first, and the fullest of them.
  std::vector<Pick> list_candidates(const DeviceChoice& choice) const {
    std::vector<Pick> candidates;
    for (size_t index = 0; index < devices_.all.size(); ++index) {
      std::optional<Shares> shares = shares_of(devices_.all[index], choice);
      if (shares) candidates.push_back({&choice, index, std::move(*shares)});
    }
    if (!choice.takes_all)
      std::erase_if(candidates, [&](const Pick& pick) { return !is_free(pick); });
    std::ranges::stable_sort(candidates, {}, [&](const Pick& pick) {
      const std::vector<Capacity>& capacities = devices_.all[pick.device].capacities;
      const bool is_idle = use_.sharers(pick.device) == 0;
      return std::pair(is_idle, is_idle || capacities.empty()
                                    ? 0
                                    : capacities[0].amount - use_.used(pick.device, 0));
    });
    return candidates;
  }

  bool take(size_t request, std::span<const Pick> candidates, size_t count) {
    if (count == 0) return meet(request + 1);
    for (; candidates.size() >= count && steps_-- > 0; candidates = candidates.subspan(1)) {
      const Pick& pick = candidates[0];
      if (!is_free(pick) || !keeps_constraints(pick)) continue;
      move(pick, 1);
      picks_.push_back(pick);
      if (take(request, candidates.subspan(1), count - 1)) return true;
      picks_.pop_back();
      move(pick, -1);
    }
    return false;
  }

  void move(const Pick& pick, int sign) {
    if (!pick.choice->only_observes)
      idle_gpus_ -= use_.count(devices_, pick.device, pick.shares, sign);
  }

  bool is_free(const Pick& pick) const {
    const Device& device = devices_.all[pick.device];
    if (pick.choice->only_observes) return true;
    if (room_on(device, pick.device, use_, pick.shares) == 0) return false;
    if (use_.sharers(pick.device) > 0) return true;
    return (!device.is_whole_gpu || idle_gpus_ > 0) &&
           std::ranges::all_of(device.consumes, [&](const auto& part) {
             return use_.counted(part.first) + part.second <= devices_.counters[part.first];
           });
  }

  bool keeps_constraints(const Pick& pick) const {
    const auto keeps = [&](std::string_view attribute, bool distinct, const auto& applies) {
      const std::string* own = devices_.all[pick.device].attributes.find(attribute);
      if (!applies(pick)) return true;
      return own && std::ranges::all_of(picks_, [&](const Pick& other) {
               return !applies(other) ||
                      (*devices_.all[other.device].attributes.find(attribute) != *own) == distinct;
             });
    };
    return (link_.empty() || keeps(link_, false, [](const Pick& /*any*/) { return true; })) &&
           std::ranges::all_of(wish_.constraints, [&](const DeviceConstraint& constraint) {
             return keeps(constraint.attribute, constraint.distinct, [&](const Pick& one) {
               return std::ranges::count(constraint.choices, one.choice->name) > 0;
             });
           });
  }

  const Devices& devices_;
  DeviceUse use_;
  Amount idle_gpus_;
  const DeviceWish& wish_;
  std::vector<Pick> picks_;
  std::string_view link_;
  int steps_ = 0;
};

// Most wishes are for one share, or for whole devices, and need no search. Nothing for the others.
std::optional<Amount> count_copies(const DeviceScene& scene, const DeviceWish& wish) {
  const DeviceChoice& choice = wish.requests[0][0];
  if (wish.requests.size() + wish.requests[0].size() > 2 || !wish.constraints.empty() ||
      choice.takes_all || choice.only_observes || !scene.devices.counters.empty()) {
    return std::nullopt;
  }
  Amount room = 0;
  Amount idle_gpus = scene.idle_gpus;
  std::optional<Shares> shares;
  for (size_t index = 0; index < scene.devices.all.size(); ++index) {
    const Device& device = scene.devices.all[index];
    const bool opens_gpu = device.is_whole_gpu && scene.use.sharers(index) == 0;
    if (opens_gpu && idle_gpus <= 0) continue;
    if (!shares || !scene.are_equal) shares = shares_of(device, choice);
    if (!shares) continue;
    if (device.shareable && choice.count > 1) return std::nullopt;
    idle_gpus -= static_cast<int>(opens_gpu);
    room += room_on(device, index, scene.use, *shares);
  }
  return room / choice.count;
}

}  // namespace

bool are_equal(const Devices& devices) {
  return std::ranges::all_of(devices.all, [&](const Device& device) {
    const Device& first = devices.all[0];
    return std::tie(device.attributes, device.capacities, device.shareable, device.healthy) ==
           std::tie(first.attributes, first.capacities, first.shareable, first.healthy);
  });
}

Grants choose_devices(const DeviceScene& scene, const DeviceWish& wish) {
  Allocator allocator(scene, wish);
  return allocator.allocate() ? Grants(allocator.grants()) : Grants();
}

bool are_free(const Devices& devices, DeviceUse use, const std::vector<Grant>& grants) {
  use.count(devices, grants, 1);
  return std::ranges::all_of(grants, [&](const Grant& grant) {
    const auto device = std::ranges::find(devices.all, grant.device, &Device::name);
    if (device == devices.all.end() || grant.only_observes) return device != devices.all.end();
    const size_t index = device - devices.all.begin();
    for (size_t capacity = 0; capacity < device->capacities.size(); ++capacity) {
      if (use.used(index, capacity) > device->capacities[capacity].amount) return false;
    }
    return use.sharers(index) <= (device->shareable ? device->most_sharers : 1) &&
           std::ranges::all_of(device->consumes, [&](const auto& part) {
             return use.counted(part.first) <= devices.counters[part.first];
           });
  });
}

int32_t device_copies(const DeviceScene& scene, const DeviceWish& wish, int32_t most) {
  if (scene.use.barriers > 0) return 0;
  if (const std::optional<Amount> counted = count_copies(scene, wish))
    return static_cast<int32_t>(std::min<Amount>(*counted, most));
  Allocator allocator(scene, wish);
  int32_t copies = 0;
  while (copies < most && allocator.allocate()) ++copies;
  return copies;
}

}  // namespace muster::engine
