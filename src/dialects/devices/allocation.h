#pragma once

#include <map>
#include <string>
#include <vector>

#include "dialects/devices/dra.h"

// What a scheduler writes for DRA, as JSON.
namespace muster::dialects {

// Encodes the `allocation` field of a claim's status.
std::string encode_allocation(const ResourceClaim& claim, const ClaimAllocation& allocation,
                              const std::map<std::string, DeviceClass>& classes, Time now);
// Encodes the ResourceClaim that serves a pod's extended resources.
std::string encode_extended_claim(const ObjectMeta& pod, const ClaimSpec& spec,
                                  const ClaimAllocation& allocation);

}  // namespace muster::dialects
