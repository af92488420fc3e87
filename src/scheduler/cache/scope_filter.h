#pragma once

#include "dialects/catalog.h"
#include "model/settings.h"

namespace muster::cache {

// Whether the object is work, or a record of work, in a namespace that the `--scope-*` flags leave
// to another scheduler. A pod is never out of scope, since it uses capacity whoever schedules it.
bool is_out_of_scope(const dialects::Object& object, const ManagedScope& managed_scope);

}  // namespace muster::cache
