#pragma once

#include <string>

#include "model/pod.h"
#include "objects/value.h"

namespace muster::dialects {

// Reads what a pod's spec asks for. A part that cannot be read is left out and named in `error`,
// so that a running pod with one strange field still takes its room.
PodShape decode_shape(const objects::Value& spec, const objects::Value& status,
                      std::string& error);

std::vector<Toleration> decode_tolerations(const objects::Value& list);

}  // namespace muster::dialects
