#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/resources.h"

namespace muster {

// Charges one resource to quota as other resources, such as a MIG slice as GPU memory.
struct ResourceTransformation {
  std::string input;
  bool replaces = false;                       // the input itself is not charged
  std::string multiplied_by = {};              // a resource whose request, if any, scales the input
  std::map<std::string, double> outputs = {};  // per unit of the input; a core is one unit
};

// How a pod's requests become its charge on a queue's quota.
struct ChargingSettings {
  std::vector<std::string> excluded_prefixes = {};  // of resources that are never charged
  std::vector<ResourceTransformation> transformations = {};
  bool ignores_uncovered = false;  // a resource for which the queue has no quota is free

  Resources charge_for(const Resources& requests) const;
};

}  // namespace muster
