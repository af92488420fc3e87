#pragma once

#include "formats/value.h"

namespace muster::dialects {

// Whether the `deletionStrategy` of a RayJob that has ended removes its workers, for the way in
// which it ended. Throws InputError.
bool deletes_ray_workers(const formats::Value& ray_job);

}  // namespace muster::dialects
