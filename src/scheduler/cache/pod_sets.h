#pragma once

#include <string>
#include <vector>

#include "scheduler/cache/pod_record.h"

namespace muster::cache {

// A pod set that is not yet part of a workload's tree.
struct PodSetDraft {
  Group group;
  std::string pod_set_group;  // pod sets with the same value share a domain
  int size = 0;               // including the members that have finished
  Resources requests = {};    // of each pod; set only if the pods have no template
};

// Divides pods that have no template into pod sets. `by_rank` is the result of `assign_ranks`.
std::vector<PodSetDraft> split_by_role(const PodRecords& by_rank, bool queued);

// Joins pod sets into one tree, in which each pod set group is a subtree. Blocks the workload if
// the pod sets of a group require different topology levels.
Group arrange_pod_sets(std::vector<PodSetDraft> sets, Workload& workload);

// A blocked pod becomes a placeholder, so that the engine does not bind it.
Member member_of(const PodRecord& record, int position);
// Adds a topology request for the whole group, on top of the group's own.
void confine(Group& group, const TopologyRequest& request);

}  // namespace muster::cache
