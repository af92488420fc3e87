#include "scheduler/cache/health/stuck_pods.h"

#include <algorithm>

#include "scheduler/cache/blockers.h"
#include "scheduler/cache/health/pod_issues.h"

namespace muster::cache {
namespace {

// A batch Job may wait for a pod to end before replacing it. An owner with fixed pod names has to
// wait until the pod is gone.
bool delays_replacement(const PodRecord& record, const WorkloadEntryStore& entries) {
  if (record.is_surplus || !record.root_owner->owner_object()) return false;
  if (const dialects::Job* job = entries.job_of(record.pod))
    return job->failure_policy.replaces_only_ended && !record.pod.ended();
  return record.root_owner->owner->traits().has_fixed_pod_names;
}

}  // namespace

void block_on_stuck_pod(WorkloadEntry& entry, const WorkloadEntryStore& entries,
                        const NodeHealth& health, Workload& workload) {
  if (!health.has_unready_nodes()) return;
  const auto stuck = std::ranges::find_if(entry.pods, [&](const auto& member) {
    return is_stuck(member.second->pod, health) && delays_replacement(*member.second, entries);
  });
  if (stuck == entry.pods.end()) return;
  const PodRecord& record = *stuck->second;
  entry.stuck_pod = record.id;

  const dialects::OwnerObject& owner = *record.root_owner->owner_object();
  entry.is_stuck =
      workload.root.size() == 0 && !workload.blocker && !owner.ended() && !owner.metadata.deleting;
  const dialects::Job* job = entries.job_of(record.pod);
  const bool is_needed = record.rank && !(job && job->is_sweep());
  workload.root.for_each_member([&](const Member& member) {
    const bool is_its_rank = is_needed && member.rank == record.first_rank + *record.rank;
    entry.is_stuck |= member.pod == PodId::None && (!member.late || is_its_rank);
  });
  if (entry.is_stuck)
    block_first(workload, {Blocker::Kind::Incomplete, describe_stuck(record.pod)});
}

}  // namespace muster::cache
