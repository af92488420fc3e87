#pragma once

#include <vector>

#include "model/time.h"
#include "model/workload.h"

namespace muster::engine {

struct Decisions {
  struct Bind {
    WorkloadId workload;
    PodId pod;
    int rank;
  };

  // A workload's quorum should be chosen anew, and do without these members if it can.
  struct Regrouping {
    WorkloadId workload;
    std::vector<int> ranks = {};
  };

  // Pods that were given a node, a workload's all together. `begin_bind` says which node.
  std::vector<Bind> binds = {};
  // Pods whose bind has begun, and whose room others have taken. Give up those not yet sent.
  std::vector<PodId> conflicted_binds = {};
  // Workloads that were given quota and nodes, which they keep. No pod of one is bound until the
  // world has recorded its `admission`.
  std::vector<WorkloadId> admissions = {};
  // Workloads that must give up their nodes; `eviction` says why.
  std::vector<WorkloadId> evictions = {};
  // Workloads that were just found to have members without a node. They may also be in `binds`.
  std::vector<WorkloadId> waiting = {};
  // Nobody is served after one of these, so that its answer finds the room as it was.
  std::vector<Regrouping> regroupings = {};
  std::vector<WorkloadId> reserved = {};
  std::vector<WorkloadId> lapsed = {};  // their reservations
  // `shopping` is new. Its purchases must be in the supply before the next decision.
  bool has_scale_up_plan = false;
  bool brake_changed = false;  // so an eviction that it forbade may be allowed now
  Time next_deadline = kNever;
  // When to look again at estimates, and at reservations and binds that came to nothing. If the
  // world stands still, nothing follows from that.
  Time idle_deadline = kNever;
};

}  // namespace muster::engine
