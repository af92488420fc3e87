#pragma once

#include "dialects/core/pod.h"

namespace muster::dialects {

// Fills in how far the pod has come, and how it ended. Its metadata, spec and owner must have been
// read. Throws InputError.
void decode_pod_status(const formats::Value& object, Pod& pod);

}  // namespace muster::dialects
