#pragma once

#include "engine/devices/device_use.h"

// The one way in which devices are chosen within a node.
namespace muster::engine {

struct DeviceScene {
  const Devices& devices;
  const DeviceUse& use;
  Amount idle_gpus = 0;  // that nobody has, whole or in part
  bool are_equal = false;
};

// But for their names. What one would give, all would.
bool are_equal(const Devices& devices);

// Devices that share the closest link, and among those the fullest. None if the wish cannot be
// met, or the search runs out of steps.
Grants choose_devices(const DeviceScene& scene, const DeviceWish& wish);

// Whether these very devices could be taken on top of what is in use.
bool are_free(const Devices& devices, DeviceUse use, const std::vector<Grant>& grants);

// How many times in a row that would succeed, up to `most`.
int32_t device_copies(const DeviceScene& scene, const DeviceWish& wish, int32_t most);

}  // namespace muster::engine
