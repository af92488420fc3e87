#pragma once

#include <string>

#include "model/time.h"

namespace muster::cache {

// A write for a workload that the API server keeps refusing, or that has no effect.
struct FailedWrite {
  enum class Kind {
    KueueWorkload,  // any write to the Kueue Workload
    Resume,
    Start,  // binding a pod, or lifting its scheduling gate
    Suspend,
    Restore,  // putting back a suspended Job's template
  };

  Kind kind = Kind::KueueWorkload;
  std::string message = {};
  Duration pause = {};
  Time retry_at = {};  // a workload that could not start gets no quota before this time

  bool is_of_eviction() const { return kind == Kind::Suspend || kind == Kind::Restore; }
};

}  // namespace muster::cache
