#pragma once

#include "engine/devices/device_use.h"

// The one way in which devices are chosen within a node.
namespace muster::engine {

struct NodeDevices {
  const Devices& devices;
  const DeviceUse& usage;
  // Whole GPUs that nobody has, even in part. Below zero, a card that is in use is promised whole.
  Amount idle_gpus = 0;
  bool are_equal = false;
  const DeviceUse* earlier = nullptr;  // the devices that were in use then are taken first
};

// But for their names. What one would give, all would.
bool are_identical(const Devices& devices);

// Devices that share the closest link, and among those the fullest. None if the wish cannot be
// met, or the search runs out of steps.
DeviceAllocations choose_devices(const NodeDevices& node, const DeviceRequest& request);

// For each wish in order, with all of them chosen in one search. Empty if that finds nothing.
// They must be for shares alone.
std::vector<DeviceAllocations> choose_together(const NodeDevices& node,
                                               std::span<const DeviceRequest* const> requests);
// Whether it has no constraint and no shared claim, and asks for parts of cards.
bool is_for_shares(const DeviceRequest& request);

// Whether these very devices could be taken on top of what is in use.
bool are_free(const Devices& devices, DeviceUse usage,
              std::span<const DeviceAllocation> allocations);

// How many times in a row `choose_devices` would succeed, up to `most`.
int32_t device_copies(const NodeDevices& node, const DeviceRequest& request, int32_t most);

}  // namespace muster::engine
