#pragma once

#include <string>

#include "formats/value.h"
#include "model/pod.h"

namespace muster::dialects {

// Reads what a pod's spec asks for. A part that cannot be read is left out and named in `error`,
// so that a running pod with one strange field still takes its room.
PodShape decode_shape(const formats::Value& spec, const formats::Value& status, std::string& error);

std::vector<Toleration> decode_tolerations(const formats::Value& list);

}  // namespace muster::dialects
