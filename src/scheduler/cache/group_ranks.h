#pragma once

#include <span>
#include <tuple>
#include <vector>

#include "scheduler/cache/pod_record.h"

namespace muster::cache {

// Pods without a template form one pod set if they agree in topology request and in resources.
inline auto role_of(const PodRecord& record) {
  return std::tie(record.pod.spec.common->network, record.pod.spec.shape->requests);
}

using RoleKey = decltype(role_of(std::declval<PodRecord>()));

// Sorts numbers by value, so that "worker-2" comes before "worker-10".
void sort_by_name(PodRecords& records);
// Sorts pods by who should win a contested rank: pods that have a rank, then bound pods, and then
// by name.
void sort_by_seniority(PodRecords& live);

// Assigns the ranks of a group of `total` pods, and returns the pods by rank. A rank goes to a live
// pod, or else to a pod that has ended or was deleted, or else stays null. There must be at most
// `total` live pods.
//
// Index labels are used as ranks if they are distinct and in range, less their offset if every pod
// has one. Otherwise a bound pod keeps its rank, a replacement takes the rank of the pod that it
// replaces, and the other pods follow in order of index and name.
std::vector<PodRecord*> assign_ranks(std::span<PodRecord* const> live,
                                     std::span<PodRecord* const> gone, int total);

}  // namespace muster::cache
