#pragma once

#include <cstdint>

#include "dialects/owner_object.h"
#include "model/workload.h"
#include "scheduler/cache/pod_record.h"

// A workload has at most one blocker: the reason why the engine does not try to place it.
namespace muster::cache {

// Keeps an earlier blocker, unless only `cause` is final.
void block(Workload& workload, Blocker cause);
// Replaces an earlier blocker that is not final. For a cause that explains why pods are missing.
void block_first(Workload& workload, Blocker cause);
// Blocks the workload if the pod is blocked.
void block_on_pod(Workload& workload, const PodRecord& record);

// Blocks the workload if the widest slice size does not divide the number of pods.
void check_slices(Workload& workload, const TopologyRequest& request, int pods);
// Blocks the workload if fewer pods exist than it needs.
void check_complete(Workload& workload, int64_t present, int64_t wanted);

// The blocker for an owner that is suspended.
Blocker suspension_blocker(const dialects::OwnerObject& owner);

}  // namespace muster::cache
