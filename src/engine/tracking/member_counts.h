#pragma once

#include "engine/scheduling_context.h"
#include "engine/workload_info.h"

namespace muster::engine {

// How far the members of one workload have come.
struct MemberCounts {
  int members = 0;
  int started = 0;   // bound, or with a bind in flight
  int planned = 0;   // given a node, but the bind has not begun
  int unplaced = 0;  // with neither a slot nor a hold
  // The next three leave out late members, since the gang is whole without them.
  int without_pod = 0;
  int lost = 0;       // started on a node that is gone
  int missing = 0;    // without a pod, lost or unplaced
  bool runs = false;  // a member has started, or a member of an increment has
};

MemberCounts count_members(const SchedulingContext& context, const WorkloadInfo& workload);

// Whether the engine chooses the workload's nodes or cluster, and not only its quota.
bool is_placed_by_engine(const WorkloadInfo& workload);

// Whether the workload has begun and lacks members that it needs.
bool lacks_members(const WorkloadInfo& workload, const MemberCounts& counts);

// Why the workload is not even tried; null if nothing stops it.
const Blocker* blocker_of(const SchedulingContext& context, const WorkloadInfo& workload,
                          const MemberCounts& counts);

}  // namespace muster::engine
