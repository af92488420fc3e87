#pragma once

#include <string>
#include <vector>

#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// A pod set that is not yet part of a workload's tree.
struct PodSetDraft {
  Group group;
  std::string together_with;
  int size = 0;             // including the members that have finished
  Resources requests = {};  // of each pod; set only if the pods have no template
};

// Divides pods that have no template into pod sets. `by_rank` is the result of `assign_ranks`.
std::vector<PodSetDraft> split_by_role(const PodRecords& by_rank, bool queued);

// Joins pod sets into one tree, in which each pod set group is a subtree. Blocks the workload if
// the pod sets of a group require different topology levels.
Group arrange_pod_sets(std::vector<PodSetDraft> sets, Workload& workload);

}  // namespace muster::cache
