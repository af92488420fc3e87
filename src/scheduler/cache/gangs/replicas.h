#pragma once

#include <string>

#include "scheduler/cache/gangs/gang_split.h"

// Splits for owners that consist of several gangs. Each gang becomes a child workload, which is
// then split in turn.
namespace muster::cache {

// One gang for each value of `label`, as in a LeaderWorkerSet. A pod without the label is blocked.
GangSplit split_by_replica_label(const WorkloadKey& owner, const PodRecords& pods,
                                 const std::string& label);
// One gang for each replica of each pod group that a Kubernetes 1.35 Workload lists.
GangSplit split_by_listed_group(const WorkloadKey& owner, const PodRecords& pods);

}  // namespace muster::cache
