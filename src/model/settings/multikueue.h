#pragma once

#include <chrono>
#include <string>

#include "model/time.h"

namespace muster {

// For a manager cluster, which dispatches workloads to worker clusters.
struct MultiKueueSettings {
  bool is_on = false;
  // Labels the copies that this manager creates, which tells them from those of other managers.
  std::string origin = "multikueue";
  // How long a worker may be unreachable before its workloads are queued again.
  Duration lost_timeout = std::chrono::minutes(15);
  std::string ns = {};  // where the Secrets with the workers' kubeconfigs are
};

}  // namespace muster
