#pragma once

#include <optional>
#include <string>

#include "dialects/core/queue_annotations.h"
#include "model/workload.h"

namespace muster::dialects {

// The queue that a QueueSource has chosen for a workload, and the rules that come with it.
struct QueuePlacement {
  QueueAnnotations::System system = QueueAnnotations::System::Volcano;
  std::string queue = {};  // its name in the forest; empty if no queue was found
  std::optional<Blocker> blocker = {};
  UsageLimits limits = {};
  User user = {};
  // How long the workload may wait before it is overdue.
  std::optional<Duration> waiting_time = {};
  bool preempts = false;     // counts only if there is no queue to decide it
  bool has_priority = true;  // false if the queue ignores priorities
  // The workload's controller creates no pods until the workload is admitted.
  bool admits_before_pods = false;
  // The first of `limits` counts the whole gang's usage, and orders the gang's child workloads.
  bool orders_child_workloads = false;

  bool operator==(const QueuePlacement&) const = default;
};

}  // namespace muster::dialects
