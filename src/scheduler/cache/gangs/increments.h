#pragma once

#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "scheduler/cache/gangs/gang_split.h"

// Whatever the kind, a workload is one tree with minimums. The pods that meet them are its quorum,
// and start together. The others join it in increments.
namespace muster::cache {

struct GangTree {
  Group root = {};
  // By rank. For a vacancy there may be the pod that has left it.
  absl::flat_hash_map<int, PodRecord*> pods = {};
  // Pods that can stand in for no member, each with the pod set that it goes beside, if any.
  std::vector<std::pair<PodRecord*, std::string>> unplanned = {};
  bool is_gang = true;  // otherwise its pods only share a domain, and each has its own rights

  void add(PodRecord& record) { pods[record.first_rank + *record.rank] = &record; }
};

// Of those that its recorded admission is for, the ones that it has not given back.
int admitted_pods(const WorkloadEntry& entry, const std::string& pod_set);

// Makes the quorum the root of `split.gang`, and once it runs, an annex of each increment.
void split_at_quorum(WorkloadEntry& entry, GangTree tree, const SplitContext& context,
                     GangSplit& split);

}  // namespace muster::cache
