#pragma once

#include "engine/devices/device_use.h"

// The only code that chooses devices within a node.
namespace muster::engine {

// A node's devices and their current usage.
struct NodeDevices {
  const Devices& devices;
  const DeviceUse& use;
  // The whole GPUs of which no part is in use. Negative if a card that is in use is also promised
  // whole.
  Amount idle_gpus = 0;
  bool are_equal = false;
  // If set, the devices in use at that earlier time are taken first.
  const DeviceUse* earlier = nullptr;
};

// Whether the devices differ only in their names, so that any one can stand in for another.
bool are_identical(const Devices& devices);

// Prefers devices with the closest locality, and among those the fullest. The result is empty if
// the request cannot be satisfied, or the search runs out of steps.
DeviceAllocations choose_devices(const NodeDevices& node, const DeviceRequest& request);

// Chooses devices for several requests in one search, and returns them in the order of the
// requests, or nothing if the search fails. Every request must pass `is_for_shares`.
std::vector<DeviceAllocations> choose_together(const NodeDevices& node,
                                               std::span<const DeviceRequest* const> requests);
// Whether the request asks only for fractions of cards, with no constraint and no shared claim.
bool is_for_shares(const DeviceRequest& request);

// Whether exactly these allocations fit on top of `use`.
bool are_free(const Devices& devices, DeviceUse use, std::span<const DeviceAllocation> allocations);

// How many times in a row `choose_devices` would succeed, up to `most`.
int32_t device_copies(const NodeDevices& node, const DeviceRequest& request, int32_t most);

}  // namespace muster::engine
