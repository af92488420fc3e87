#pragma once

#include <vector>

#include "model/time.h"
#include "model/workload.h"

namespace muster::engine {

// What one scheduling cycle has decided. The caller carries it out.
struct Decisions {
  struct Bind {
    WorkloadId workload;
    PodId pod;
    int rank;
  };

  // A request to divide an elastic workload between its gang and its increments again, with a gang
  // that does without these ranks if it can.
  struct Regrouping {
    WorkloadId workload;
    std::vector<int> ranks = {};
  };

  // Pods that were given a node, with those of one workload together. `Engine::begin_bind` says
  // which node.
  std::vector<Bind> binds = {};
  // Pods whose bind has begun, and whose capacity other pods have taken. The caller gives up the
  // binds that it has not sent yet.
  std::vector<PodId> conflicted_binds = {};
  // Workloads that were given quota and nodes. No pod of one is bound until its Workload object has
  // recorded `Engine::admission`.
  std::vector<WorkloadId> admissions = {};
  // Workloads that must give up their nodes; `Engine::eviction` says why.
  std::vector<WorkloadId> evictions = {};
  // Workloads that were just found to have members without a node. They may also be in `binds`.
  std::vector<WorkloadId> waiting = {};
  // A cycle that asks for one of these tries no further workload, so that the answer finds the
  // cluster as it was.
  std::vector<Regrouping> regroupings = {};
  std::vector<WorkloadId> reserved = {};
  std::vector<WorkloadId> lapsed = {};  // workloads whose reservation has expired
  // `Engine::scale_up_plan` was made again. Its scale-ups must be in the node groups, as booting
  // nodes, before the next decision.
  bool has_scale_up_plan = false;
  bool brake_changed = false;  // so an eviction that the brake forbade may be allowed
  Time next_deadline = kNever;
  // When to look again at estimates, and at reservations and binds that came to nothing. If the
  // cluster stands still nothing follows from that, so a simulation need not wait for it.
  Time idle_deadline = kNever;
};

}  // namespace muster::engine
