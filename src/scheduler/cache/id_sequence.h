#pragma once

#include <cstdint>

#include "model/pod.h"
#include "model/workload.h"

namespace muster::cache {

// Hands out the ids of pods and workloads. Both come from one counter, so an id is never used twice
// and the lower of any two belongs to the older object.
class IdSequence {
 public:
  PodId next_pod() { return PodId{++last_}; }
  WorkloadId next_workload() { return WorkloadId{++last_}; }

 private:
  uint64_t last_ = 0;
};

}  // namespace muster::cache
