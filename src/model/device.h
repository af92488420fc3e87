#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/copy_on_write.h"
#include "model/labels.h"
#include "model/resources.h"

namespace muster {

inline constexpr std::string_view kGpu = "nvidia.com/gpu";
// Thousandths of a GPU. They are charged to the quota for whole GPUs.
inline constexpr std::string_view kGpuThousandths = "nvidia.com/gpu-milli";
// Accelerators are counted in thousandths, so that fractions add up exactly. This is one card.
inline constexpr Amount kWholeCard = 1000;
// Rounds up: a card counts if any part of it is taken.
constexpr Amount whole_cards(Amount thousandths) {
  return (thousandths + kWholeCard - 1) / kWholeCard;
}
// Follows a DeviceClass's name to form the resource name that a ResourceQuota uses.
inline constexpr std::string_view kDeviceClassSuffix = ".deviceclass.resource.k8s.io/devices";
// Device attributes whose values are equal for nearby devices, the closest connection first.
inline constexpr std::array<std::string_view, 3> kDeviceLocalityAttributes = {"island", "pcie",
                                                                              "numa"};
// Separates the values of a list attribute.
inline constexpr char kListSeparator = '\0';

// One consumable capacity of a device, such as its memory, with the rules for sharing it.
struct DeviceCapacity {
  std::string name;
  Amount amount = 0;
  // The share of a request that names no amount; if unset, the whole capacity.
  std::optional<Amount> default_share = {};
  // A share is rounded up to one of `sizes`, or else to `min` plus a multiple of `step`.
  std::vector<Amount> sizes = {};
  Amount min = 0;
  Amount step = 0;
  Amount max = kMaxAmount;

  // The share that a request for `asked` gets, or kMaxAmount if the request cannot be served.
  Amount share_for(Amount asked) const;
  bool operator==(const DeviceCapacity&) const = default;
};

// One device of a node, whether a DRA driver or a vGPU plugin offers it.
struct Device {
  std::string name;  // unique within its node
  Labels attributes = {};
  std::vector<DeviceCapacity> capacities = {};
  bool shareable = false;
  int max_sharers = INT32_MAX;
  bool healthy = true;
  bool is_draining = false;      // its pods must be moved off it
  bool is_whole_gpu = false;     // while in use, it takes one unit of `Devices::resource`
  bool needs_attaching = false;  // it must be attached before the bind, so it is chosen last
  Amount thousandths = 0;        // how much of `Devices::unlisted` it takes while in use
  // The amounts that the device takes from the node's counters while in use, by counter index.
  // Overlapping partitions draw on the same counters.
  std::vector<std::pair<size_t, Amount>> consumes = {};

  bool operator==(const Device&) const = default;
};

// All devices of one node.
struct Devices {
  std::vector<Device> all = {};
  std::vector<Amount> counters = {};
  // The resource name under which a device plugin offers whole cards.
  std::string resource = std::string(kGpu);
  // The accelerators that are not among the node's allocatable resources, by quota resource name.
  Resources unlisted = {};

  bool operator==(const Devices&) const = default;
};

// One alternative for satisfying a request, with `count` distinct devices.
struct DeviceChoice {
  std::string name;
  Selector attributes = {};
  // The attribute "type" must contain one of `types`, if any are given, and none of
  // `excluded_types`.
  std::vector<std::string> types = {};
  std::vector<std::string> excluded_types = {};
  int count = 1;
  bool takes_all = false;     // takes every device that matches
  bool admin_access = false;  // DRA's admin access, which consumes nothing
  Amounts amounts = {};       // wanted from each device, by capacity name
  int64_t millionths = 0;     // the fraction wanted of each device's memory
  // The claim's name if pods share it; the first of those pods on a node chooses the devices for
  // all.
  std::string claim = {};

  auto operator<=>(const DeviceChoice&) const = default;
};

// Requires an attribute to match, or to differ, across the devices of some choices.
struct DeviceConstraint {
  std::string attribute;
  bool distinct = false;                  // the values must all differ; otherwise they must match
  std::vector<std::string> choices = {};  // the names of the choices that it applies to

  auto operator<=>(const DeviceConstraint&) const = default;
};

// A device, or a share of one, that was given to a pod.
struct DeviceAllocation {
  std::string choice;
  std::string device;
  Amounts amounts = {};  // set for a share of a device, by capacity name
  bool admin_access = false;
  // The claim's name if pods share it, so that the device counts once for all of them.
  std::string claim = {};

  auto operator<=>(const DeviceAllocation&) const = default;
};

// All the devices that one pod asks for.
struct DeviceRequest {
  // Each request lists its alternatives in order of preference.
  std::vector<std::vector<DeviceChoice>> requests = {};
  std::vector<DeviceConstraint> constraints = {};
  // The devices that the pod's shared claims have already.
  std::vector<DeviceAllocation> allocated = {};
  Amount thousandths = 0;        // of an accelerator, not counting shared claims
  std::string description = {};  // names the devices in a message that a node lacks them

  bool empty() const { return requests.empty() && allocated.empty(); }
  auto operator<=>(const DeviceRequest&) const = default;
};

using DeviceAllocations = CopyOnWrite<std::vector<DeviceAllocation>>;

}  // namespace muster
