#pragma once

#include <optional>
#include <string>

#include "assembly/records.h"

namespace muster::assembly {

// Of all its runs together.
std::optional<Duration> time_limit_of(const Assembly& assembly);
Checkpoints checkpoints_of(const Assembly& assembly);
Timing timing_of(const Assembly& assembly);

// Shared by the workloads of a namespace that have one size, and one name but for its number.
std::string likeness_of(const Assembly& assembly);

// As its objects now tell it; nothing if too few of them are left to tell.
std::optional<dialects::Fate> fate_of(const Assembly& assembly);

}  // namespace muster::assembly
