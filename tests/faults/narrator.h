#pragma once

#include <string>

#include "control/write.h"
#include "dialects/kinds.h"

// One line for each thing that happens, by which to follow a seed that fails.
namespace muster::faults {

std::string describe(const control::Write& write);
std::string describe(const control::Outcome& outcome);
std::string describe(const dialects::Object& object);

}  // namespace muster::faults
