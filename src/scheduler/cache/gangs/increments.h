#pragma once

#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "scheduler/cache/gangs/gang_split.h"

// Every kind of workload is one tree with minimums. The pods that meet the minimums are its quorum,
// and start together. The other pods join the quorum in increments.
namespace muster::cache {

// All members of an owner, before the quorum is chosen.
struct GangTree {
  Group root = {};
  // By rank. A placeholder's rank may map to the pod that last held it.
  absl::flat_hash_map<int, PodRecord*> pods = {};
  // Pods that can replace no member, each with the name of the pod set to place it near, if any.
  std::vector<std::pair<PodRecord*, std::string>> unplanned = {};
  bool is_gang = true;  // if false, the pods only share a domain, and each keeps its own priority

  void add(PodRecord& record) { pods[record.first_rank + *record.rank] = &record; }
};

// How many pods of the pod set the recorded admission covers, less those reported as reclaimable.
int admitted_pods(const WorkloadEntry& entry, const std::string& pod_set);

// Makes the quorum the root of `split.gang`. Once the quorum runs, each increment becomes a child
// workload.
void split_at_quorum(WorkloadEntry& entry, GangTree tree, const SplitContext& context,
                     GangSplit& split);

}  // namespace muster::cache
