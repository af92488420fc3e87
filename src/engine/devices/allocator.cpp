#include "engine/devices/allocator.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "engine/devices/constraints.h"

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
      share = capacity.share_for(asked->second);
      ++named;
    } else if (choice.millionths > 0 && (capacity.name == kMemory || !capacity.usual)) {
      const double part =
          static_cast<double>(capacity.amount) * static_cast<double>(choice.millionths) / 1e6;
      share = capacity.share_for(std::max<Amount>(1, static_cast<Amount>(part)));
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

// What a node has left of its accelerators. A device that is idle may still be spoken for, since
// whole GPUs and holds are only counted.
struct Spare {
  Amount gpus = 0;
  Amount unlisted = 0;

  static Spare in(const DeviceScene& scene, const DeviceUse& use) {
    return {scene.idle_gpus + scene.use.whole_gpus() - use.whole_gpus(),
            kWholeCard * scene.devices.unlisted.accelerators() - use.unlisted()};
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

// Depth first through the requests, on a copy of what is in use.
class Allocator {
 public:
  Allocator(const DeviceScene& scene, const DeviceWish& wish)
      : scene_(scene), devices_(scene.devices), use_(scene.use), wish_(wish) {}

  // What it takes stays taken for the next call.
  bool allocate() {
    picks_.clear();
    if (!join_claims() || !search_by_links()) return false;
    // The next pod finds the devices of a shared claim by its name.
    for (const Pick& pick : picks_) {
      if (pick.choice->claim.empty()) continue;
      move(pick, -1);
      use_.count(devices_, std::array{grant_for(pick)}, 1);
    }
    return true;
  }

  std::vector<Grant> grants() const {
    std::vector<Grant> grants = joined_;
    grants.reserve(joined_.size() + picks_.size());
    for (const Pick& pick : picks_) grants.push_back(grant_for(pick));
    return grants;
  }

 private:
  struct Pick {
    const DeviceChoice* choice;
    size_t device;
    Shares shares;
  };

  Grant grant_for(const Pick& pick) const {
    const Device& device = devices_.all[pick.device];
    Grant grant{pick.choice->name, device.name, {}, pick.choice->only_observes, pick.choice->claim};
    for (size_t capacity = 0; device.shareable && capacity < pick.shares.size(); ++capacity)
      grant.amounts[device.capacities[capacity].name] = pick.shares[capacity];
    return grant;
  }

  // A pod gets the devices that its shared claims have already, unless they are promised to
  // another. So the replacement of a victim cannot keep them.
  bool join_claims() {
    joined_ = wish_.allocated;
    for (const std::vector<DeviceChoice>& request : wish_.requests) {
      if (!request[0].claim.empty() && !has_joined(request))
        std::ranges::copy(use_.grants_of(request[0].claim), std::back_inserter(joined_));
    }
    use_.count(devices_, joined_, 1);
    return std::ranges::all_of(joined_, [&](const Grant& grant) {
      const auto device = std::ranges::find(devices_.all, grant.device, &Device::name);
      return device == devices_.all.end() || grant.only_observes ||
             (!use_.is_overdrawn(devices_, device - devices_.all.begin()) &&
              !Spare::in(scene_, use_).is_overdrawn_for(*device));
    });
  }

  bool has_joined(const std::vector<DeviceChoice>& request) const {
    return std::ranges::count(joined_, request[0].claim, &Grant::claim) > 0;
  }

  bool search_by_links() {
    if (wish_.requests.empty()) return true;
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

  bool search(std::string_view link) {
    link_ = link;
    steps_ = kSteps;
    return meet(0);
  }

  bool meet(size_t request) {
    if (request == wish_.requests.size()) return true;
    if (has_joined(wish_.requests[request])) return meet(request + 1);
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
      const Amount left =
          is_idle || capacities.empty() ? 0 : capacities[0].amount - use_.used(pick.device, 0);
      return std::tuple(is_idle, left, scene_.earlier && scene_.earlier->sharers(pick.device) == 0,
                        devices_.all[pick.device].needs_attaching);
    });
    return candidates;
  }

  bool take(size_t request, std::span<const Pick> candidates, size_t count) {
    if (count == 0) return meet(request + 1);
    const Pick* tried = nullptr;
    for (; candidates.size() >= count && steps_-- > 0; candidates = candidates.subspan(1)) {
      const Pick& pick = candidates[0];
      if (!is_free(pick) || !keeps_constraints(pick) || (tried && are_alike(*tried, pick)))
        continue;
      tried = &pick;
      move(pick, 1);
      picks_.push_back(pick);
      if (take(request, candidates.subspan(1), count - 1)) return true;
      picks_.pop_back();
      move(pick, -1);
    }
    return false;
  }

  // If so, then what failed on the one device would fail on the other.
  bool are_alike(const Pick& one, const Pick& other) const {
    if (!scene_.are_equal || !devices_.counters.empty() ||
        use_.sharers(one.device) != use_.sharers(other.device))
      return false;
    for (size_t capacity = 0; capacity < one.shares.size(); ++capacity) {
      if (use_.used(one.device, capacity) != use_.used(other.device, capacity)) return false;
    }
    return true;
  }

  void move(const Pick& pick, int sign) {
    if (!pick.choice->only_observes) use_.count(devices_, pick.device, pick.shares, sign);
  }

  bool is_free(const Pick& pick) const {
    const Device& device = devices_.all[pick.device];
    if (pick.choice->only_observes) return true;
    if (room_on(device, pick.device, use_, pick.shares) == 0) return false;
    const bool is_idle = use_.sharers(pick.device) == 0;
    return Spare::in(scene_, use_).allows(device, is_idle) &&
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
    return (link_.empty() || keeps(link_, false, [](const Pick& /*any*/) { return true; })) &&
           std::ranges::all_of(wish_.constraints, [&](const DeviceConstraint& constraint) {
             return keeps(constraint.attribute, constraint.distinct, [&](const Pick& one) {
               return std::ranges::count(constraint.choices, one.choice->name) > 0;
             });
           });
  }

  const DeviceScene& scene_;
  const Devices& devices_;
  DeviceUse use_;
  const DeviceWish& wish_;
  std::vector<Grant> joined_;
  std::vector<Pick> picks_;
  std::string_view link_;
  int steps_ = 0;
};

// Most wishes are for one share, or for whole devices, and need no search. Nothing for the others.
std::optional<Amount> count_copies(const DeviceScene& scene, const DeviceWish& wish) {
  if (wish.requests.size() != 1 || !wish.allocated.empty()) return std::nullopt;
  const DeviceChoice& choice = wish.requests[0][0];
  if (wish.requests[0].size() > 1 || !wish.constraints.empty() || !choice.claim.empty() ||
      choice.takes_all || choice.only_observes || !scene.devices.counters.empty()) {
    return std::nullopt;
  }
  Amount room = 0;
  Spare spare = Spare::in(scene, scene.use);
  std::optional<Shares> shares;
  for (size_t index = 0; index < scene.devices.all.size(); ++index) {
    const Device& device = scene.devices.all[index];
    const bool is_idle = scene.use.sharers(index) == 0;
    if (!spare.allows(device, is_idle)) continue;
    if (!shares || !scene.are_equal) shares = shares_of(device, choice);
    if (!shares) continue;
    if (device.shareable && choice.count > 1) return std::nullopt;
    if (is_idle) spare.take(device);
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

std::vector<Grants> choose_together(const DeviceScene& scene,
                                    std::span<const DeviceWish* const> wishes) {
  std::vector<size_t> largest_first(wishes.size());
  std::iota(largest_first.begin(), largest_first.end(), 0);
  std::ranges::stable_sort(largest_first, std::greater(),
                           [&](size_t index) { return wishes[index]->thousandths; });
  DeviceWish all;
  for (const size_t index : largest_first)
    std::ranges::copy(wishes[index]->requests, std::back_inserter(all.requests));
  const Grants chosen = choose_devices(scene, all);
  if (!chosen) return {};
  std::vector<Grants> each(wishes.size());
  auto next = chosen->begin();
  for (const size_t index : largest_first) {
    for (const std::vector<DeviceChoice>& request : wishes[index]->requests) {
      for (int taken = 0; taken < request[0].count; ++taken) each[index].edit().push_back(*next++);
    }
  }
  return each;
}

bool is_for_shares(const DeviceWish& wish) {
  const auto is_share = [](const std::vector<DeviceChoice>& request) {
    const DeviceChoice& choice = request[0];
    return request.size() == 1 && choice.claim.empty() && !choice.takes_all &&
           (choice.millionths > 0 || !choice.amounts.empty());
  };
  return !wish.requests.empty() && wish.constraints.empty() && wish.allocated.empty() &&
         std::ranges::all_of(wish.requests, is_share);
}

bool are_free(const Devices& devices, DeviceUse use, std::span<const Grant> grants) {
  use.count(devices, grants, 1);
  return std::ranges::all_of(grants, [&](const Grant& grant) {
    const auto device = std::ranges::find(devices.all, grant.device, &Device::name);
    return device != devices.all.end() &&
           (grant.only_observes || !use.is_overdrawn(devices, device - devices.all.begin()));
  });
}

int32_t device_copies(const DeviceScene& scene, const DeviceWish& wish, int32_t most) {
  if (const std::optional<Amount> counted = count_copies(scene, wish))
    return static_cast<int32_t>(std::min<Amount>(*counted, most));
  Allocator allocator(scene, wish);
  int32_t copies = 0;
  while (copies < most && allocator.allocate()) ++copies;
  return copies;
}

}  // namespace muster::engine
