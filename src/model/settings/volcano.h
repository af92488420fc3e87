#pragma once

#include <optional>

#include "model/time.h"

namespace muster {

// The policies of Volcano's queues and jobs.
struct VolcanoSettings {
  // What a queue reclaims from others: nothing, its deserved quota, or also its share by weight.
  enum class Reclaim { Never, Deserved, Weighted };

  Reclaim reclaim = Reclaim::Deserved;
  bool preempts = false;    // workloads preempt by priority
  bool controllers = true;  // Muster runs the controllers of Jobs, JobFlows and Commands
  std::optional<Duration> waiting_time = {};  // the SLA of a PodGroup that states none
};

}  // namespace muster
