#pragma once

#include <string>

#include "model/time.h"

namespace muster {

// The policy, which is the same live and simulated.
struct Settings {
  std::string scheduler_name = "muster";
  std::string scorer = "pack";
  // How long a gang may stay partly placed before it is released.
  Duration gang_timeout = std::chrono::minutes(5);
};

}  // namespace muster
