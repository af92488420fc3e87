#pragma once

#include "dialects/catalog.h"
#include "model/settings.h"

namespace muster::cache {

// Whether it is work, or a record of work, that a pilot leaves to another scheduler. Pods never
// are, since they take room whoever they belong to.
bool is_out_of_scope(const dialects::Object& object, const ManagedScope& managed_scope);

}  // namespace muster::cache
