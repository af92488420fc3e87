#pragma once

#include "engine/refusal.h"
#include "model/workload.h"

// The one table of reasons. The engine's refusal is classified once, and each audience reads its
// own column of the resulting row, so a pod, its Workload and `muster get` cannot disagree. The
// sentence that goes with a reason is in messages.h, and is the same for all audiences.
namespace muster::status {

// Why a workload, or a part of it, has not started.
enum class PendingReason {
  // It is blocked, and the engine does not try to place it.
  Incomplete,     // some of its pods, or an object that they need, do not exist
  Dependency,     // another workload must start or end first
  Held,           // it is suspended, gated or backing off, or its queue is stopped
  Invalid,        // its own spec is wrong
  Misconfigured,  // its queue or priority class is missing or inactive
  WriteRefused,   // the API server refused a bind or another write

  // It lacks capacity on nodes.
  NoCapacity,
  NoTopologyDomain,  // no one rack, block or other required domain has enough
  NodesComing,       // nodes were bought or requested for it
  QuotaTakenAhead,   // no nodes are bought, since earlier work will use up the quota

  // Other work goes first.
  Preempting,   // its victims are leaving
  Behind,       // the first workload of its StrictFIFO queue waits
  Reservation,  // it fits, but would delay a reservation
  PartialGang,  // some of its pods have lost their nodes, and nothing else explains the wait

  // No flavor will do. These are in order of how close the flavor came.
  QuotaInUse,
  TopologyMismatch,  // its topology request makes no sense in the flavor's Topology
  ExceedsMaxQuota,
  NoMatchingFlavor,

  // The engine has nothing against it: it waits for an admission check, a worker cluster, its
  // volumes or devices, or its containers.
  Starting,
};

// One row of the table. The conditions' reasons are empty where no condition is written.
struct PendingReasonNames {
  // Of a pod's PodScheduled condition. Autoscalers add nodes for "Unschedulable", so only the
  // reasons that more nodes would resolve have that name.
  const char* pod_condition;
  // Of a Workload's QuotaReserved condition, in Kueue's vocabulary.
  const char* workload_condition;
  // In `muster get`, the dashboard and the views API.
  const char* code;
  // Whether the workload has a position in its queue in those views.
  bool has_position;
};

// A refusal may have several causes. This picks the one that is closest to letting the workload
// start, as Kueue does among flavors.
PendingReason classify(const engine::Refusal& refusal);
PendingReason classify(const Blocker& blocker);
PendingReasonNames names_of(PendingReason reason);

// One row of the table of evictions.
struct EvictionReasonNames {
  // Of a Workload's Evicted condition, and so the label of kueue_evicted_workloads_total. The
  // Workload's lifecycle overrides it when it backs the workload off.
  const char* evicted;
  // Of a Workload's Preempted condition. Null for a release, which sets no such condition.
  const char* preempted;
  // Of the Kubernetes event, for a workload that has no Workload object.
  const char* event;
  // Of a pod's DisruptionTarget condition.
  const char* disruption;
  // Whether the eviction's subject is another workload, whose name some users may not see.
  bool names_workload;
};

EvictionReasonNames names_of(Eviction::Cause cause);

}  // namespace muster::status
