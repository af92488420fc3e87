#pragma once

#include <string>

#include "model/pod.h"

// Rules between the pods that use one claim, as affinity to a label that only they have. `label`
// must have a space in it, which no real label has.
namespace muster::cache {

void keep_on_one_node(const std::string& label, PodShape& shape, Labels& labels);
void allow_one_pod(const std::string& label, PodShape& shape, Labels& labels);

}  // namespace muster::cache
