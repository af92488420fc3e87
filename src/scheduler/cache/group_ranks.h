#pragma once

#include <span>
#include <tuple>
#include <vector>

#include "scheduler/cache/workload_entry.h"

namespace muster::cache {

// Bare pods that agree in this are one pod set.
inline auto role_of(const PodRecord& record) {
  return std::tie(record.pod.spec.common->network, record.pod.spec.shape->requests);
}

using RoleKey = decltype(role_of(std::declval<PodRecord>()));

// With "worker-2" before "worker-10".
void sort_by_name(PodRecords& records);

// Gives each of `total` ranks to a pod that is alive, or else to one that has ended or gone; a rank
// that no pod is known for stays null. There must be no more than `total` live pods.
//
// Index labels are the ranks if they can be, less their offset if every pod has one. Otherwise a
// bound pod keeps its rank, a replacement takes that of the pod it replaces, and the others follow
// in order of index and name.
std::vector<PodRecord*> assign_ranks(std::span<PodRecord* const> live,
                                     std::span<PodRecord* const> gone, int total);

}  // namespace muster::cache
