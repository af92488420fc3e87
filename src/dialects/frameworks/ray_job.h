#pragma once

#include "formats/value.h"

namespace muster::dialects {

// Whether an ended RayJob's `deletionStrategy` deletes its workers, given how it ended. Throws
// InputError.
bool deletes_ray_workers(const formats::Value& ray_job);

}  // namespace muster::dialects
