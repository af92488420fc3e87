#pragma once

#include "dialects/core/pod.h"

namespace muster::dialects {

// Reads a pod's progress and how it ended. Its metadata, spec and owner must already be decoded.
// Throws InputError.
void decode_pod_status(const formats::Value& object, Pod& pod);

}  // namespace muster::dialects
