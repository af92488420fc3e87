#include "engine/devices/allocator.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "engine/devices/constraints.h"

namespace muster::engine {
namespace {

using Shares = DeviceUse::Shares;

constexpr int kMaxAllocationSteps = 2000;

bool has_type(const Device& device, const std::vector<std::string>& types) {
  const std::string* own = device.attributes.find("type");
  return own && std::ranges::any_of(types, [&](const std::string& type) {
           return own->find(type) != std::string::npos;
         });
}

// The shares that the choice would take from the device, or nothing if even the idle device would
// not satisfy it.
std::optional<Shares> shares_of(const Device& device, const DeviceChoice& choice) {
  if (!device.healthy || !matches(choice.attributes, device.attributes) ||
      (!choice.types.empty() && !has_type(device, choice.types)) ||
      (!choice.excluded_types.empty() && has_type(device, choice.excluded_types))) {
    return std::nullopt;
  }
  Shares shares;
  size_t named = 0;
  for (const DeviceCapacity& capacity : device.capacities) {
    Amount share = capacity.default_share.value_or(capacity.amount);
    if (const auto asked = choice.amounts.find(capacity.name); asked != choice.amounts.end()) {
      share = capacity.share_for(asked->second);
      ++named;
    } else if (choice.millionths > 0 && (capacity.name == kMemory || !capacity.default_share)) {
      const double part =
          static_cast<double>(capacity.amount) * static_cast<double>(choice.millionths) / 1e6;
      share = capacity.share_for(std::max<Amount>(1, static_cast<Amount>(part)));
    }
    if (share > capacity.amount) return std::nullopt;
    shares.push_back(device.shareable ? share : capacity.amount);
  }
  return named == choice.amounts.size() ? std::optional(std::move(shares)) : std::nullopt;
}

// How many more such shares fit on the device, ignoring the node-wide counters that it consumes.
Amount room_on(const Device& device, size_t index, const DeviceUse& use, const Shares& shares) {
  Amount room = (device.shareable ? device.max_sharers : 1) - use.sharers(index);
  for (size_t capacity = 0; capacity < shares.size(); ++capacity) {
    if (shares[capacity] > 0)
      room = std::min(room, (device.capacities[capacity].amount - use.used(index, capacity)) /
                                shares[capacity]);
  }
  return std::max<Amount>(0, room);
}

// The accelerators that a node has left. An idle device may still be unavailable, because whole
// GPUs and holds are only counted and name no device.
struct FreeAccelerators {
  Amount gpus = 0;
  Amount unlisted = 0;

  static FreeAccelerators in(const NodeDevices& node, const DeviceUse& use) {
    return {node.idle_gpus + node.use.whole_gpus() - use.whole_gpus(),
            kWholeCard * node.devices.unlisted.accelerators() - use.unlisted()};
  }

  bool allows(const Device& device, bool is_idle) const {
    if (device.is_whole_gpu) return gpus >= (is_idle ? 1 : 0);
    return !is_idle || device.thousandths == 0 || unlisted >= device.thousandths;
  }

  bool is_overdrawn_for(const Device& device) const {
    return device.is_whole_gpu ? gpus < 0 : device.thousandths > 0 && unlisted < 0;
  }

  void take(const Device& device) {
    gpus -= static_cast<int>(device.is_whole_gpu);
    unlisted -= device.thousandths;
  }
};

// A depth-first search through the requests, on a copy of the node's device usage.
class DeviceAllocator {
 public:
  DeviceAllocator(const NodeDevices& node, const DeviceRequest& request)
      : node_(node), devices_(node.devices), use_(node.use), request_(request) {}

  // Allocates devices for one pod. They stay taken, so the next call allocates for a further pod.
  bool allocate() {
    picks_.clear();
    if (!join_claims() || !search_by_locality()) return false;
    // Count a shared claim's devices under its name, where the next pod looks for them.
    for (const Pick& pick : picks_) {
      if (pick.choice->claim.empty()) continue;
      move(pick, -1);
      use_.count(devices_, std::array{allocation_for(pick)}, 1);
    }
    return true;
  }

  std::vector<DeviceAllocation> allocations() const {
    std::vector<DeviceAllocation> allocations = joined_;
    allocations.reserve(joined_.size() + picks_.size());
    for (const Pick& pick : picks_) allocations.push_back(allocation_for(pick));
    return allocations;
  }

 private:
  struct Pick {
    const DeviceChoice* choice;
    size_t device;
    Shares shares;
  };

  DeviceAllocation allocation_for(const Pick& pick) const {
    const Device& device = devices_.all[pick.device];
    DeviceAllocation allocation{
        pick.choice->name, device.name, {}, pick.choice->admin_access, pick.choice->claim};
    for (size_t capacity = 0; device.shareable && capacity < pick.shares.size(); ++capacity)
      allocation.amounts[device.capacities[capacity].name] = pick.shares[capacity];
    return allocation;
  }

  // A pod gets the devices that its shared claims have already, unless those are promised to
  // another pod. This stops the replacement of a victim from keeping them.
  bool join_claims() {
    joined_ = request_.allocated;
    for (const std::vector<DeviceChoice>& choices : request_.requests) {
      if (!choices[0].claim.empty() && !has_joined(choices))
        std::ranges::copy(use_.allocations_of(choices[0].claim), std::back_inserter(joined_));
    }
    use_.count(devices_, joined_, 1);
    return std::ranges::all_of(joined_, [&](const DeviceAllocation& allocation) {
      const auto device = std::ranges::find(devices_.all, allocation.device, &Device::name);
      return device == devices_.all.end() || allocation.admin_access ||
             (!use_.is_overdrawn(devices_, device - devices_.all.begin()) &&
              !FreeAccelerators::in(node_, use_).is_overdrawn_for(*device));
    });
  }

  bool has_joined(const std::vector<DeviceChoice>& choices) const {
    return std::ranges::count(joined_, choices[0].claim, &DeviceAllocation::claim) > 0;
  }

  bool search_by_locality() {
    if (request_.requests.empty()) return true;
    const bool is_one = request_.requests.size() == 1 && request_.requests[0][0].count == 1 &&
                        !request_.requests[0][0].takes_all;
    for (const std::string_view locality : kDeviceLocalityAttributes) {
      const auto has_it = [&](const Device& device) {
        return device.attributes.find(locality) != nullptr;
      };
      if (!is_one && std::ranges::any_of(devices_.all, has_it) && search(locality)) return true;
    }
    return search({});
  }

  bool search(std::string_view locality) {
    locality_ = locality;
    steps_ = kMaxAllocationSteps;
    return satisfy(0);
  }

  bool satisfy(size_t index) {
    if (index == request_.requests.size()) return true;
    if (has_joined(request_.requests[index])) return satisfy(index + 1);
    for (const DeviceChoice& choice : request_.requests[index]) {
      const std::vector<Pick> candidates = list_candidates(choice);
      const size_t count = choice.takes_all ? candidates.size() : choice.count;
      if (count > 0 && take(index, candidates, count)) return true;
      // Locality is only a preference, so it never justifies falling back on a later choice.
      if (!locality_.empty()) break;
    }
    return false;
  }

  // Devices that are in use come first, the fullest of them first, to keep idle ones whole.
  std::vector<Pick> list_candidates(const DeviceChoice& choice) const {
    std::vector<Pick> candidates;
    for (size_t index = 0; index < devices_.all.size(); ++index) {
      std::optional<Shares> shares = shares_of(devices_.all[index], choice);
      if (shares) candidates.push_back({&choice, index, std::move(*shares)});
    }
    if (!choice.takes_all)
      std::erase_if(candidates, [&](const Pick& pick) { return !is_free(pick); });
    std::ranges::stable_sort(candidates, {}, [&](const Pick& pick) {
      const std::vector<DeviceCapacity>& capacities = devices_.all[pick.device].capacities;
      const bool is_idle = use_.sharers(pick.device) == 0;
      const Amount left =
          is_idle || capacities.empty() ? 0 : capacities[0].amount - use_.used(pick.device, 0);
      return std::tuple(is_idle, left, node_.earlier && node_.earlier->sharers(pick.device) == 0,
                        devices_.all[pick.device].needs_attaching);
    });
    return candidates;
  }

  bool take(size_t index, std::span<const Pick> candidates, size_t count) {
    if (count == 0) return satisfy(index + 1);
    const Pick* tried = nullptr;
    for (; candidates.size() >= count && steps_-- > 0; candidates = candidates.subspan(1)) {
      const Pick& pick = candidates[0];
      if (!is_free(pick) || !keeps_constraints(pick) || (tried && are_alike(*tried, pick)))
        continue;
      tried = &pick;
      move(pick, 1);
      picks_.push_back(pick);
      if (take(index, candidates.subspan(1), count - 1)) return true;
      picks_.pop_back();
      move(pick, -1);
    }
    return false;
  }

  // Whether a search that failed with the one device would also fail with the other.
  bool are_alike(const Pick& one, const Pick& other) const {
    if (!node_.are_equal || !devices_.counters.empty() ||
        use_.sharers(one.device) != use_.sharers(other.device))
      return false;
    for (size_t capacity = 0; capacity < one.shares.size(); ++capacity) {
      if (use_.used(one.device, capacity) != use_.used(other.device, capacity)) return false;
    }
    return true;
  }

  void move(const Pick& pick, int sign) {
    if (!pick.choice->admin_access) use_.count(devices_, pick.device, pick.shares, sign);
  }

  bool is_free(const Pick& pick) const {
    const Device& device = devices_.all[pick.device];
    if (pick.choice->admin_access) return true;
    if (room_on(device, pick.device, use_, pick.shares) == 0) return false;
    const bool is_idle = use_.sharers(pick.device) == 0;
    return FreeAccelerators::in(node_, use_).allows(device, is_idle) &&
           (!is_idle || std::ranges::all_of(device.consumes, [&](const auto& part) {
             return use_.counted(part.first) + part.second <= devices_.counters[part.first];
           }));
  }

  bool keeps_constraints(const Pick& pick) const {
    const auto keeps = [&](std::string_view attribute, bool distinct, const auto& applies) {
      if (!applies(pick)) return true;
      const std::string* own = devices_.all[pick.device].attributes.find(attribute);
      if (!own) return false;
      AttributeValues others;
      for (const Pick& other : picks_) {
        if (applies(other))
          others.push_back(*devices_.all[other.device].attributes.find(attribute));
      }
      return distinct ? is_distinct(*own, others) : has_common_value(*own, others);
    };
    return (locality_.empty() ||
            keeps(locality_, false, [](const Pick& /*any*/) { return true; })) &&
           std::ranges::all_of(request_.constraints, [&](const DeviceConstraint& constraint) {
             return keeps(constraint.attribute, constraint.distinct, [&](const Pick& one) {
               return std::ranges::count(constraint.choices, one.choice->name) > 0;
             });
           });
  }

  const NodeDevices& node_;
  const Devices& devices_;
  DeviceUse use_;
  const DeviceRequest& request_;
  std::vector<DeviceAllocation> joined_;
  std::vector<Pick> picks_;
  std::string_view locality_;
  int steps_ = 0;
};

// The fast path for a request for one share or for whole devices, as most are. Returns nothing if
// the request needs a search.
std::optional<Amount> count_copies(const NodeDevices& node, const DeviceRequest& request) {
  if (request.requests.size() != 1 || !request.allocated.empty()) return std::nullopt;
  const DeviceChoice& choice = request.requests[0][0];
  if (request.requests[0].size() > 1 || !request.constraints.empty() || !choice.claim.empty() ||
      choice.takes_all || choice.admin_access || !node.devices.counters.empty()) {
    return std::nullopt;
  }
  Amount room = 0;
  FreeAccelerators left = FreeAccelerators::in(node, node.use);
  std::optional<Shares> shares;
  for (size_t index = 0; index < node.devices.all.size(); ++index) {
    const Device& device = node.devices.all[index];
    const bool is_idle = node.use.sharers(index) == 0;
    if (!left.allows(device, is_idle)) continue;
    if (!shares || !node.are_equal) shares = shares_of(device, choice);
    if (!shares) continue;
    if (device.shareable && choice.count > 1) return std::nullopt;
    if (is_idle) left.take(device);
    room += room_on(device, index, node.use, *shares);
  }
  return room / choice.count;
}

}  // namespace

bool are_identical(const Devices& devices) {
  return std::ranges::all_of(devices.all, [&](const Device& device) {
    const Device& first = devices.all[0];
    return std::tie(device.attributes, device.capacities, device.shareable, device.healthy) ==
           std::tie(first.attributes, first.capacities, first.shareable, first.healthy);
  });
}

DeviceAllocations choose_devices(const NodeDevices& node, const DeviceRequest& request) {
  DeviceAllocator allocator(node, request);
  return allocator.allocate() ? DeviceAllocations(allocator.allocations()) : DeviceAllocations();
}

std::vector<DeviceAllocations> choose_together(const NodeDevices& node,
                                               std::span<const DeviceRequest* const> requests) {
  std::vector<size_t> largest_first(requests.size());
  std::iota(largest_first.begin(), largest_first.end(), 0);
  std::ranges::stable_sort(largest_first, std::greater(),
                           [&](size_t index) { return requests[index]->thousandths; });
  DeviceRequest all;
  for (const size_t index : largest_first)
    std::ranges::copy(requests[index]->requests, std::back_inserter(all.requests));
  const DeviceAllocations chosen = choose_devices(node, all);
  if (!chosen) return {};
  std::vector<DeviceAllocations> each(requests.size());
  auto next = chosen->begin();
  for (const size_t index : largest_first) {
    for (const std::vector<DeviceChoice>& choices : requests[index]->requests) {
      for (int taken = 0; taken < choices[0].count; ++taken) each[index].edit().push_back(*next++);
    }
  }
  return each;
}

bool is_for_shares(const DeviceRequest& request) {
  const auto is_share = [](const std::vector<DeviceChoice>& choices) {
    const DeviceChoice& choice = choices[0];
    return choices.size() == 1 && choice.claim.empty() && !choice.takes_all &&
           (choice.millionths > 0 || !choice.amounts.empty());
  };
  return !request.requests.empty() && request.constraints.empty() && request.allocated.empty() &&
         std::ranges::all_of(request.requests, is_share);
}

bool are_free(const Devices& devices, DeviceUse use,
              std::span<const DeviceAllocation> allocations) {
  use.count(devices, allocations, 1);
  return std::ranges::all_of(allocations, [&](const DeviceAllocation& allocation) {
    const auto device = std::ranges::find(devices.all, allocation.device, &Device::name);
    return device != devices.all.end() &&
           (allocation.admin_access || !use.is_overdrawn(devices, device - devices.all.begin()));
  });
}

int32_t device_copies(const NodeDevices& node, const DeviceRequest& request, int32_t most) {
  if (const std::optional<Amount> counted = count_copies(node, request))
    return static_cast<int32_t>(std::min<Amount>(*counted, most));
  DeviceAllocator allocator(node, request);
  int32_t copies = 0;
  while (copies < most && allocator.allocate()) ++copies;
  return copies;
}

}  // namespace muster::engine
