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
// Parts of a GPU, which are charged to the quota of whole ones.
inline constexpr std::string_view kGpuThousandths = "nvidia.com/gpu-milli";
// Accelerators are counted in thousandths, so that parts add up. This is one whole.
inline constexpr Amount kWholeCard = 1000;
// A card of which any part is taken counts.
constexpr Amount whole_cards(Amount thousandths) {
  return (thousandths + kWholeCard - 1) / kWholeCard;
}
// After the name of a class of devices, as a ResourceQuota has it.
inline constexpr std::string_view kDeviceClassSuffix = ".deviceclass.resource.k8s.io/devices";
// Attributes in which neighbouring devices agree, the closest first.
inline constexpr std::array<std::string_view, 3> kDeviceLocalityAttributes = {"island", "pcie",
                                                                              "numa"};
// Stands between the values of an attribute that is a list.
inline constexpr char kListSeparator = '\0';

struct DeviceCapacity {
  std::string name;
  Amount amount = 0;
  std::optional<Amount> default_share = {};  // for a sharer that does not say; by default, all
  // A share is rounded up to one of `sizes`, or to `min` and a number of steps.
  std::vector<Amount> sizes = {};
  Amount min = 0;
  Amount step = 0;
  Amount max = kMaxAmount;

  // What a sharer that asks for this much is given; kMaxAmount if it cannot be served.
  Amount share_for(Amount asked) const;
  bool operator==(const DeviceCapacity&) const = default;
};

struct Device {
  std::string name;  // unique within its node
  Labels attributes = {};
  std::vector<DeviceCapacity> capacities = {};
  bool shareable = false;
  int max_sharers = INT32_MAX;
  bool healthy = true;
  bool is_draining = false;      // its pods are to be moved
  bool is_whole_gpu = false;     // so it takes one of `Devices::resource` while it is in use
  bool needs_attaching = false;  // before its pod is bound, so it is chosen last
  Amount thousandths = 0;        // that it takes of `Devices::unlisted` while it is in use
  // What it takes of the node's counters while it is in use. Overlapping partitions share some.
  std::vector<std::pair<size_t, Amount>> consumes = {};

  bool operator==(const Device&) const = default;
};

struct Devices {
  std::vector<Device> all = {};
  std::vector<Amount> counters = {};
  std::string resource = std::string(kGpu);  // by which a device plugin offers the cards whole
  // The accelerators that the node's allocatable resources leave out, by the name of their quota.
  Resources unlisted = {};

  bool operator==(const Devices&) const = default;
};

// One way to meet a request, with `count` different devices.
struct DeviceChoice {
  std::string name;
  Selector attributes = {};
  // The attribute "type" must contain one of the first, if there are any, and none of the second.
  std::vector<std::string> types = {};
  std::vector<std::string> excluded_types = {};
  int count = 1;
  bool takes_all = false;     // that match
  bool admin_access = false;  // and so takes nothing
  Amounts amounts = {};       // of each device's capacities
  int64_t millionths = 0;     // of each device's memory
  std::string claim = {};     // if pods share it; the first of them on a node chooses for all

  auto operator<=>(const DeviceChoice&) const = default;
};

struct DeviceConstraint {
  std::string attribute;
  bool distinct = false;                  // or else equal
  std::vector<std::string> choices = {};  // by name

  auto operator<=>(const DeviceConstraint&) const = default;
};

struct DeviceAllocation {
  std::string choice;
  std::string device;
  Amounts amounts = {};  // of a device that is shared
  bool admin_access = false;
  std::string claim = {};  // if pods share it, so that it counts once for all of them

  auto operator<=>(const DeviceAllocation&) const = default;
};

struct DeviceRequest {
  std::vector<std::vector<DeviceChoice>> requests = {};  // each with its choices in order
  std::vector<DeviceConstraint> constraints = {};
  std::vector<DeviceAllocation> allocated = {};  // to the shared claims that the pod uses
  Amount thousandths = 0;        // of an accelerator, without those of shared claims
  std::string description = {};  // for what a node lacks

  bool empty() const { return requests.empty() && allocated.empty(); }
  auto operator<=>(const DeviceRequest&) const = default;
};

using DeviceAllocations = CopyOnWrite<std::vector<DeviceAllocation>>;

}  // namespace muster
