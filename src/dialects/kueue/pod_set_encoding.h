#pragma once

#include <cstddef>
#include <vector>

#include <boost/json/value.hpp>

#include "dialects/kueue/workload.h"
#include "dialects/kueue/writes.h"

// Encodes the parts of a Workload that are listed by pod set. A pod set may be stored under another
// name, or merged with others; see stored_pod_sets.h.
namespace muster::dialects {

// The spec's `podSets`, with at most `max_sets` entries.
boost::json::array encode_pod_sets(const std::vector<PodSetSpec>& sets, size_t max_sets);

// The status fields `conditions`, `reclaimablePods` and, if the write sets it, `admission`.
boost::json::object encode_pod_set_status(const SetWorkloadStatus& change);

}  // namespace muster::dialects
