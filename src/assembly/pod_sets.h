#pragma once

#include <string>
#include <vector>

#include "assembly/records.h"

namespace muster::assembly {

struct PodSet {
  Group group;
  std::string together_with;
  int size = 0;             // with the members that have finished
  Resources requests = {};  // of each of its pods, if it has no template
};

// For pods that have no template. `seats` is as `assign_ranks` returns it.
std::vector<PodSet> split_by_role(const Records& seats, bool queued);

// One tree, in which the pod sets that are to share a domain have a group of their own.
Group arrange(std::vector<PodSet> sets, Workload& workload);

}  // namespace muster::assembly
