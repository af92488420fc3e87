#include "engine/preemption/preemption_candidate.h"

#include <algorithm>

namespace muster::engine {
namespace {

// Limits the cores that count for one pod, so that no sum overflows.
constexpr int64_t kMaxCoresCounted = 1'000'000;

}  // namespace

WorkloadSize size_of(const Workload& workload) {
  WorkloadSize size;
  AcceleratorCount count;
  workload.root.for_each_pod_set([&](const Group& pod_set) {
    const PodShape& shape = *pod_set.members[0].profile->shape;
    const int64_t pods = std::ssize(pod_set.members);
    size.pods += pods;
    count.add(shape, pods);
    if (shape.thousandths() == 0) size.weight += weight_of(shape) * pods;
  });
  size.thousandths = count.thousandths();
  size.weight += size.thousandths;
  return size;
}

int64_t weight_of(const PodShape& shape) {
  const int64_t devices = shape.thousandths();
  return devices > 0 ? devices
                     : std::clamp<int64_t>(shape.requests[kCpu] / 1000, 1, kMaxCoresCounted);
}

PreemptionCost& PreemptionCost::operator+=(const PreemptionCost& other) {
  rank = std::max(rank, other.rank);
  lost_work += other.lost_work;
  victims += other.victims;
  weight += other.weight;
  return *this;
}

}  // namespace muster::engine
