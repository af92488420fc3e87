#pragma once

#include <string>

#include "model/pod.h"

// Constraints between the pods that use one claim, expressed as inter-pod affinity to a synthetic
// label that only those pods carry. `label` must contain a space, so that no real label can equal
// it.
namespace muster::cache {

void keep_on_one_node(const std::string& label, PodShape& shape, Labels& labels);
void allow_one_pod(const std::string& label, PodShape& shape, Labels& labels);

}  // namespace muster::cache
