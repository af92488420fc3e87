#pragma once

#include "dialects/kinds.h"
#include "model/settings.h"

namespace muster::assembly {

// Whether it is work, or a record of work, that a pilot leaves to another scheduler. Pods never
// are, since they take room whoever they belong to.
bool is_left_out(const dialects::Object& object, const Pilot& pilot);

}  // namespace muster::assembly
