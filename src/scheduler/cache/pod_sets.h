#pragma once

#include <string>
#include <vector>

#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

struct PodSetDraft {
  Group group;
  std::string together_with;
  int size = 0;             // with the members that have finished
  Resources requests = {};  // of each of its pods, if it has no template
};

// For pods that have no template. `by_rank` is as `assign_ranks` returns it.
std::vector<PodSetDraft> split_by_role(const PodRecords& by_rank, bool queued);

// One tree, in which the pod sets that are to share a domain have a group of their own.
Group arrange_pod_sets(std::vector<PodSetDraft> sets, Workload& workload);

}  // namespace muster::cache
