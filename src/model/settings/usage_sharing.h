#pragma once

#include <chrono>
#include <map>
#include <string>

#include "model/time.h"

namespace muster {

// How past usage orders the accounts of one queue.
struct UsageSharingSettings {
  Duration half_life = std::chrono::hours(1);
  // Usage is saved this often, and an admission counts at once as if it had run this long.
  Duration interval = std::chrono::minutes(5);
  std::map<std::string, double> weights = {};  // by resource; 1 for any that is not listed
};

}  // namespace muster
