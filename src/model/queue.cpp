#include "model/queue.h"

#include <algorithm>

namespace muster {

const PodSetAssignment* Admission::find(const std::string& pod_set) const {
  const auto found = std::ranges::find(pod_sets, pod_set, &PodSetAssignment::pod_set);
  return found == pod_sets.end() ? nullptr : &*found;
}

}  // namespace muster
