#pragma once

#include <map>
#include <string>
#include <vector>

#include "dialects/devices/dra.h"

// What a scheduler writes for DRA, as JSON.
namespace muster::dialects {

// The `allocation` of a claim's status.
std::string encode_allocation(const ResourceClaim& claim, const ClaimAllocation& allocation,
                              const std::map<std::string, DeviceClass>& classes, Time now);
// The claim for the extended resources of a pod.
std::string encode_extended_claim(const ObjectMeta& pod, const ClaimSpec& spec,
                                  const ClaimAllocation& allocation);

}  // namespace muster::dialects
