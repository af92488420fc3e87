#pragma once

#include <string>

#include "formats/value.h"
#include "model/pod.h"

namespace muster::dialects {

// Reads the requests and constraints of a pod's spec. An unreadable part is left out and reported
// in `error`, so that a running pod with one bad field still counts against its node.
PodShape decode_shape(const formats::Value& spec, const formats::Value& status, std::string& error);

std::vector<Toleration> decode_tolerations(const formats::Value& list);

}  // namespace muster::dialects
